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

_OWN_VOICE = "mfcc:centre=0.25,derivatives=2+wccn"
_NEW_VOICE = "mfcc:derivatives=2+cmvn"
_FOR_WORDS = {
    "loo": Recipe((_OWN_VOICE,), ("dtw:k=4",)),
    "takes": Recipe((_OWN_VOICE,), ("dtw:k=2",)),
    "cross-sitting": Recipe((_OWN_VOICE,), ("dtw:k=2",)),
    "loso": Recipe((_NEW_VOICE,), ("hmm:gaussians=2,adapt=true",)),
}
_WORDS = Recipe(("mfcc",), ("dtw",))
# The models need the silence around strings, to learn what the pauses inside them sound like.
_FOR_STRINGS = {"pooled": Recipe(("mfcc:derivatives=2",), ("hmm",), "none")}
_STRINGS = Recipe((_NEW_VOICE,), ("hmm",), "none")


def recommended(protocol: str, *, strings: bool = False) -> Recipe:
    """The recipe for a protocol's name, such as `takes`. With `strings`, it decodes several words."""
    return _FOR_STRINGS.get(protocol, _STRINGS) if strings else _FOR_WORDS.get(protocol, _WORDS)
