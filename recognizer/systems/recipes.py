"""Named settings: the published systems, and families that have a recipe for each protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from recognizer.errors import SpecError
from recognizer.systems.chain import DEFAULT_ENDPOINTS

RECOMMENDED = "recommended"
DEFAULT_FEATURE, DEFAULT_MATCHER, DEFAULT_PROTOCOL = "mfcc", "dtw", "loo"


@dataclass(frozen=True)
class Recipe:
    features: tuple[str, ...]
    matchers: tuple[str, ...]
    endpoints: str = DEFAULT_ENDPOINTS
    protocol: str = DEFAULT_PROTOCOL
    name: str = ""


@dataclass(frozen=True)
class Family:
    """Recipes by the name of a protocol. The empty name stands for every other protocol."""

    summary: str
    words: Mapping[str, Recipe]
    strings: Mapping[str, Recipe]
    """For corpora in which some recordings hold several words."""


def _one(features: str, matcher: str, endpoints: str = DEFAULT_ENDPOINTS) -> Recipe:
    return Recipe((features,), (matcher,), endpoints)


CORE = Recipe(("ar16", "linear17", "bark17", "mfcc"), ("aligned", "dtw-basic", "dtw"))
"""The twelve combinations that the web app evaluates without being asked."""

PUBLISHED = {
    "system-a": Recipe(("ar16",), ("aligned",), "attack-decay", "pooled"),
    "system-b": Recipe(("linear17", "bark17"), ("dtw-basic",), "none", "takes:4"),
    "system-c": Recipe(("etsi-afe",), ("hmm",), "none", "loso:folds=5"),
}


def _fused(*systems: tuple[str, str]) -> Recipe:
    features, matchers = zip(*systems, strict=True)
    return _one(" & ".join(features), " & ".join(matchers))


# One's own voice is best told by fine spectral detail, and a stranger's by the coarse shape alone.
_FINE = "count=16,exponent=0.1,centre=0.25,derivatives=2"
_COARSE = "exponent=0.1,derivatives=2"
_FIVE_NEAREST = "dtw-sampled:k=5"
# The models need the silence around strings, to learn what the pauses inside them sound like.
_STRINGS = _one(f"mfcc:{_COARSE}+augment", "hmm", "none")
_ADAPTED_OWN_VOICE = "mfcc:centre=0.25,derivatives=2+wccn"
_ADAPTED_NEW_VOICE = "mfcc:derivatives=2+cmvn"

FAMILIES = {
    RECOMMENDED: Family(
        "The most accurate system that we know for the protocol, with nothing to download.",
        {
            "": _fused((f"mfcc:{_FINE}", "dtw"), (f"mfcc16k:{_FINE}", "0.5*dtw")),
            "loso": _fused(
                (f"mfcc:{_COARSE}", _FIVE_NEAREST),
                (f"mfcc16k:{_COARSE}+augment+segment-lda:dims=20", _FIVE_NEAREST),
                (f"mfcc:{_COARSE}+augment", "hmm:gaussians=3"),
                ("fbank+augment:copies=4+rocket:kernels=512", "ridge:parts=1"),
            ),
        },
        {"": _STRINGS},
    ),
    "pretrained": Family(
        "The most accurate of all. It uses Whisper's encoder, whose first use downloads 151 MB.",
        {
            "": _one(f"whisper & mfcc:{_FINE}", "dtw"),
            "loso": _fused(
                ("whisper+segment-lda", _FIVE_NEAREST), (f"mfcc:{_COARSE}", f"0.5*{_FIVE_NEAREST}")
            ),
        },
        {"": _one("whisper+pca:dims=48", "hmm", "none")},
    ),
    "adapted": Family(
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
}
PRESETS = (*FAMILIES, *PUBLISHED)


def check_preset(name: str) -> str:
    if name.lower() not in PRESETS:
        raise SpecError(f"unknown preset {name!r}; choose from {', '.join(PRESETS)}")
    return name.lower()


def default_name(matchers: object) -> str:
    """Return the feature or preset that applies when none is named."""
    return DEFAULT_FEATURE if matchers else RECOMMENDED


def find(name: str, protocol: str, *, strings: bool = False) -> Recipe:
    """Return the recipe that a preset or a feature stands for.

    Args:
        name: A preset, or else a feature, which gets the default matcher.
        protocol: The name of a protocol, such as `takes`.
        strings: Whether some recordings hold several words.
    """
    if (preset := name.lower()) in PUBLISHED:
        return replace(PUBLISHED[preset], name=preset)
    if preset in FAMILIES:
        recipes = FAMILIES[preset].strings if strings else FAMILIES[preset].words
        return replace(recipes.get(protocol, recipes[""]), name=preset)
    return _one(name, DEFAULT_MATCHER)
