"""Named settings: the published systems, and the recipe that we recommend for each protocol."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    features: tuple[str, ...]
    matchers: tuple[str, ...]
    endpoints: str = "adaptive"
    protocol: str = "loo"


CORE = Recipe(("ar16", "linear17", "bark17", "mfcc"), ("aligned", "dtw-basic", "dtw"))
"""The twelve combinations that the web app evaluates without being asked."""

PRESETS = {
    "system-a": Recipe(("ar16",), ("aligned",), "attack-decay", "pooled"),
    "system-b": Recipe(("linear17", "bark17"), ("dtw-basic",), "none", "takes:4"),
    "system-c": Recipe(("etsi-afe",), ("hmm",), "none", "loso:folds=5"),
}

_TEMPLATES = Recipe(("mfcc",), ("dtw",))
_ADAPTED_MODELS = Recipe(("mfcc:derivatives=2+cmvn",), ("hmm:adapt=true",))
_STRINGS = Recipe(("mfcc:centre=0,derivatives=2+cmvn",), ("hmm",))
_STRINGS_WITHOUT_SPEAKER = Recipe(("mfcc:derivatives=2",), ("hmm",))
_FOR_WORDS = {"loso": _ADAPTED_MODELS}
_FOR_STRINGS = {"pooled": _STRINGS_WITHOUT_SPEAKER}


def recommended(protocol: str, *, strings: bool = False) -> Recipe:
    """The recipe for a protocol's name, such as `takes`. With `strings`, it decodes several words."""
    return _FOR_STRINGS.get(protocol, _STRINGS) if strings else _FOR_WORDS.get(protocol, _TEMPLATES)
