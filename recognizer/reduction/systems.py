"""The features that the reduction study compares, and the claims that it tests."""

from dataclasses import dataclass

from recognizer.features.steps.etsi_cepstrum import NAMES

MATCHER, PROTOCOL, ENDPOINTS = "hmm", "loso:folds=5", "none"
NOISE = ("pink", "car", "babble")

BASIC, ADVANCED = "etsi-basic", "etsi-afe"
TRUNCATION = "truncation"
STAGES = ("greedy", "snr-select", "auditory-select", "f-ratio", "svd-qrcp", "pca", "lda", "hlda", "eigenmaps")
METHODS = (TRUNCATION, *STAGES)
DIMENSIONS = (11, 10, 9, 7, 5)
REMOVALS = {name: f"{ADVANCED}+drop:{name}" for name in NAMES}
REDUCED = {
    # Truncation keeps the lowest cepstra and the energy, which comes last.
    **{(TRUNCATION, dims): f"{ADVANCED}+drop:{','.join(NAMES[dims - 1 : -1])}" for dims in DIMENSIONS},
    **{(stage, dims): f"{ADVANCED}+{stage}:dims={dims}" for stage in STAGES for dims in DIMENSIONS},
}

FULL_RATE, HALF_RATE, QUARTER_RATE = (
    f"{ADVANCED}+{stage}" for stage in ("vq:bits=44", "tc:bits=20", "tc:bits=10")
)
CODED = {
    "Split VQ": (FULL_RATE, f"{ADVANCED}+vq:bits=22", f"{ADVANCED}+vq:bits=11"),
    "Split VQ, 50 frames a second": tuple(f"{ADVANCED}+vq:bits={bits},block=2" for bits in (22, 11, 6)),
    "Transform coding": (HALF_RATE, QUARTER_RATE, f"{ADVANCED}+tc:bits=5"),
}
FEATURES = (
    ADVANCED,
    BASIC,
    *REMOVALS.values(),
    *REDUCED.values(),
    *(feature for family in CODED.values() for feature in family),
)


@dataclass(frozen=True)
class Claim:
    """That the 0-20 dB mean WER of `features` is less than `limit` above that of `baseline`, relatively."""

    text: str
    """It may name the measured `rate`."""
    features: str
    baseline: str
    limit: float = 0.08


CLAIMS = (
    Claim(
        "The advanced front end makes at least 35% fewer errors than the basic one", ADVANCED, BASIC, -0.35
    ),
    Claim("10 chosen statics cost under 8% more errors than all 13", REDUCED["greedy", 10], ADVANCED),
    Claim("9 HLDA statics cost under 8% more errors than all 13", REDUCED["hlda", 9], ADVANCED),
    Claim("{rate:,} bit/s costs under 8% more errors than 4,400", HALF_RATE, FULL_RATE),
    Claim("{rate:,} bit/s costs under 8% more errors than 4,400", QUARTER_RATE, FULL_RATE),
)
AGAINST_TRUNCATION = tuple(
    Claim(f"{stage} beats truncation at {dims} statics", REDUCED[stage, dims], REDUCED[TRUNCATION, dims], 0)
    for stage in STAGES
    for dims in DIMENSIONS
)
