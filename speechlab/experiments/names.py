"""Plain names for the parts and recipes that settings name by their codes.

A stored result may name a part that no longer exists, so nothing here validates. A part without a plain name
goes by its code.
"""

import re
from contextlib import suppress
from functools import lru_cache

from recognizer.audio.endpoints import ENDPOINTERS
from recognizer.errors import SpecError
from recognizer.evaluation.protocols import PROTOCOLS, LeaveOneSpeakerOut, OpenSet, Split, Takes
from recognizer.evaluation.system import OUTSIDE
from recognizer.evaluation.wording import counted
from recognizer.features import FRONT_ENDS
from recognizer.matchers import MATCHERS
from recognizer.registry import Registry
from recognizer.stages import STAGES
from recognizer.systems.ensemble import weighted_matchers
from recognizer.systems.recipes import PUBLISHED

TITLES: dict[Registry, dict[str, str]] = {
    FRONT_ENDS: {
        "ar16": "autoregressive spectrum",
        "bark17": "Bark bands",
        "etsi-afe": "ETSI advanced front end",
        "etsi-basic": "ETSI basic front end",
        "fbank": "mel spectrogram",
        "linear17": "linear bands",
        "lpcc": "linear-prediction cepstra",
        "mfcc": "mel cepstra",
        "mfcc16k": "wideband mel cepstra",
        "plp": "perceptual linear prediction",
        "whisper": "Whisper encoder",
    },
    STAGES: {
        "auditory-select": "auditory selection",
        "augment": "augmented training",
        "cmvn": "mean and variance normalisation",
        "drop": "dropped coefficients",
        "eigenmaps": "Laplacian eigenmaps",
        "f-ratio": "F-ratio selection",
        "greedy": "greedy selection",
        "hlda": "heteroscedastic discriminants",
        "lda": "linear discriminants",
        "pca": "principal components",
        "rocket": "random convolutions",
        "segment-lda": "discriminants of word segments",
        "snr-select": "selection by SNR",
        "stc": "semi-tied covariances",
        "svd-qrcp": "QR selection",
        "tc": "transform coding",
        "vq": "vector quantisation",
        "wccn": "within-class normalisation",
    },
    MATCHERS: {
        "aligned": "frame by frame",
        "dtw": "time warping",
        "dtw-basic": "basic time warping",
        "dtw-sampled": "time warping to sampled templates",
        "hmm": "hidden Markov models",
        "one-pass": "one-pass time warping",
        "ridge": "ridge regression",
    },
    PROTOCOLS: {
        "cross-sitting": "against the speaker's other sittings",
        "loo": "leave one recording out",
        "loso": "leave one speaker out",
        "open-set": "open set, with sounds to reject",
        OUTSIDE: "transcripts from outside, with unknown training",
        "pooled": "all speakers pooled",
        "split": "fixed test set",
        "takes": "a few takes as templates",
    },
    ENDPOINTERS: {
        "adaptive": "adaptive endpoints",
        "attack-decay": "attack-decay endpoints",
        "none": "no endpointing",
    },
}
_FUSED = re.compile(r"\s*&\s*")


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def code_of(spec: str) -> str:
    """Return the registered name in a part's settings, without its options."""
    return spec.partition(":")[0].strip().lower()


def part_summary(registry: Registry, spec: str) -> str:
    part = registry.parts.get(code_of(spec))
    return part.summary() if part else ""


def part_name(registry: Registry, spec: str) -> str:
    """Name one part, with any options as they were given: `dtw:band=10` is "time warping (band=10)"."""
    code, _, options = spec.strip().partition(":")
    title = TITLES[registry].get(code_of(spec), code)
    return f"{title} ({options.strip()})" if options.strip() else title


def features_name(features: str) -> str:
    chains = (
        " + ".join(part_name(*part) for part in _feature_parts(chain)) for chain in _FUSED.split(features)
    )
    return " & ".join(chains)


def matcher_name(matcher: str) -> str:
    return " & ".join(
        part_name(MATCHERS, spec) if weight == 1 else f"{weight:g} × {part_name(MATCHERS, spec)}"
        for weight, spec in weighted_matchers(matcher)
    )


def recipe_name(recipe: str) -> str:
    return recipe.replace("-", " ").title() if recipe in PUBLISHED else f"{recipe.capitalize()} recipe"


def system_name(features: str, matcher: str, recipe: str = "") -> str:
    """Name a system by its recipe if it has one, and otherwise by its features and matcher."""
    if recipe == OUTSIDE:
        return f"{features} (outside)"
    if not recipe:
        return sentence_case(" × ".join(filter(None, [features_name(features), matcher_name(matcher)])))
    has_variants = recipe in PUBLISHED and len(PUBLISHED[recipe].features) > 1
    return f"{recipe_name(recipe)} with {features_name(features)}" if has_variants else recipe_name(recipe)


@lru_cache(maxsize=256)
def protocol_name(spec: str) -> str:
    with suppress(SpecError):
        match PROTOCOLS.parse(spec):
            case Takes(k=k):
                return f"{counted(k, 'take')} of each word as templates"
            case Split(k=k):
                return f"the first {'take' if k == 1 else f'{k} takes'} as the test set"
            case OpenSet(words=words, takes=takes):
                enrolled = f"{counted(takes, 'take')} of up to {counted(words, 'word')} enrolled"
                return f"open set: {enrolled}, the rest to reject"
            case LeaveOneSpeakerOut(folds=folds):
                return f"leave speakers out in {folds} folds" if folds else part_name(PROTOCOLS, "loso")
    return part_name(PROTOCOLS, spec)


def specs_in(features: str, matcher: str, protocol: str) -> list[tuple[Registry, str]]:
    """Split a system's settings into those of its parts, each with the registry that knows it."""
    specs = [part for chain in _FUSED.split(features) for part in _feature_parts(chain)]
    return [*specs, *((MATCHERS, spec) for _, spec in weighted_matchers(matcher)), (PROTOCOLS, protocol)]


def _feature_parts(chain: str) -> list[tuple[Registry, str]]:
    front_end, *stages = chain.split("+")
    return [(FRONT_ENDS, front_end), *((STAGES, stage) for stage in stages)]
