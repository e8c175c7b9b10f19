"""The presets, as plain data: the published systems, and those that have a recipe for each protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

RECOMMENDED = "recommended"
DEFAULT_FEATURE, DEFAULT_MATCHER, DEFAULT_ENDPOINTS = "mfcc", "dtw", "adaptive"

Recipes = Sequence[tuple[str, str, str]]
"""The features, matcher and endpoints of each system. Only System B has more than one."""


@dataclass(frozen=True)
class Preset:
    title: str
    summary: str
    words: Mapping[str, Recipes]
    """By the name of a protocol. The empty name stands for every other protocol."""
    strings: Mapping[str, Recipes] = field(default_factory=dict)
    """The same for corpora in which some recordings hold several words, if it differs."""
    protocol: str = ""
    """The protocol that it was published with, which applies unless another is given."""

    def recipes(self, protocol: str = "", *, strings: bool = False) -> Recipes:
        by_protocol = self.strings if strings and self.strings else self.words
        return by_protocol.get(protocol, by_protocol[""])

    @property
    def has_variants(self) -> bool:
        return len(self.recipes()) > 1


def _one(features: str, matcher: str, endpoints: str = DEFAULT_ENDPOINTS) -> Recipes:
    return [(features, matcher, endpoints)]


def _fused(*chains: tuple[str, str]) -> Recipes:
    features, matchers = zip(*chains, strict=True)
    return _one(" & ".join(features), " & ".join(matchers))


def _published(title: str, features: Sequence[str], matcher: str, endpoints: str, protocol: str) -> Preset:
    return Preset(title, "", {"": [(each, matcher, endpoints) for each in features]}, protocol=protocol)


# One's own voice is best told by fine spectral detail, and a stranger's by the coarse shape alone.
_FINE = "count=16,exponent=0.1,centre=0.25,derivatives=2"
_COARSE = "exponent=0.1,derivatives=2"
_AUGMENT = "augment:rooms=0.4"
_FIVE_NEAREST = "dtw-sampled:k=5"
# The models need the silence around strings, to learn what the pauses inside them sound like.
_STRINGS = _one(f"mfcc:{_COARSE}+augment", "hmm", "none")
_ADAPTED_OWN_VOICE = "mfcc:centre=0.25,derivatives=2+wccn"
_ADAPTED_NEW_VOICE = "mfcc:derivatives=2+cmvn"

PRESETS = {
    RECOMMENDED: Preset(
        "Recommended recipe",
        "The most accurate system that we know for the protocol, with nothing to download.",
        {
            "": _fused((f"mfcc:{_FINE}", "dtw"), (f"mfcc16k:{_FINE}", "0.5*dtw")),
            "loso": _fused(
                (f"mfcc:{_COARSE}", _FIVE_NEAREST),
                (f"mfcc16k:{_COARSE}+{_AUGMENT}+segment-lda:dims=20", _FIVE_NEAREST),
                (f"mfcc:{_COARSE}+{_AUGMENT}", "hmm:gaussians=3,batch=40"),
                ("fbank+augment:copies=4,rooms=0.5+rocket:kernels=512", "ridge:parts=1"),
            ),
        },
        {"": _STRINGS},
    ),
    "pretrained": Preset(
        "Pretrained recipe",
        "The most accurate of all. It uses Whisper's encoder, whose first use downloads 151 MB.",
        {
            "": _one(f"whisper & mfcc:{_FINE}", "dtw"),
            "loso": _fused(
                ("whisper+segment-lda", _FIVE_NEAREST), (f"mfcc:{_COARSE}", f"0.5*{_FIVE_NEAREST}")
            ),
        },
        {"": _one("whisper+pca:dims=48", "hmm", "none")},
    ),
    "spotter": Preset(
        "Word spotter",
        "For commands at any time, in noise and among other speech. Fitting it downloads 151 MB once.",
        {"": _one("whisper", "spotter")},
    ),
    "adapted": Preset(
        "Adapted recipe",
        "For labelling a whole batch by one speaker: it also learns from their other, unlabelled recordings.",
        {
            "": _one("mfcc", "dtw"),
            "loo": _one(_ADAPTED_OWN_VOICE, "dtw:k=4"),
            "takes": _one(_ADAPTED_OWN_VOICE, "dtw:k=2"),
            "cross-sitting": _one(_ADAPTED_OWN_VOICE, "dtw:k=2"),
            "loso": _one(_ADAPTED_NEW_VOICE, "hmm:gaussians=2,adapt=true"),
        },
        {"": _one(_ADAPTED_NEW_VOICE, "hmm", "none"), "pooled": _STRINGS},
    ),
    "system-a": _published("System A", ["ar16"], "aligned", "attack-decay", "pooled"),
    "system-b": _published("System B", ["linear17", "bark17"], "dtw-basic", "none", "takes:4"),
    "system-c": _published("System C", ["etsi-afe"], "hmm", "none", "loso:folds=5"),
}
