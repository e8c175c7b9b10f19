"""Within-class covariance normalisation, with no labels: similar recordings stand for a class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.data.frames import Frames
from recognizer.matchers.dtw import Dtw
from recognizer.quantities import Matrix
from recognizer.stages import STAGES
from recognizer.stages.cmvn import MeanAndVariance, Normalisation

POOL, PAIRS = 120, 40
"""How many recordings are searched for partners, and how many get one."""
PARTNERS = 3
"""A partner is one of this many nearest: the very nearest often shares the sitting as well as the word."""
MAX_FRAMES = 200
SHRINKAGE = 0.15
"""Added to the variance in every direction, as a share of the mean variance."""


@STAGES.register("wccn", "within-class normalisation")
@dataclass(frozen=True)
class WithinClass(MeanAndVariance):
    """Like cmvn, then shrink the directions in which the speaker's similar, unlabelled, takes differ."""

    def measure(self, recordings: Sequence[Frames]) -> Normalisation:
        standardise = super().measure(recordings)
        # Their own order may follow the labels.
        pool = _spread(sorted(recordings, key=lambda frames: (len(frames), frames.values.tobytes())), POOL)
        standard = [_directions(frames) for frames in standardise(pool)]
        differences = _differences(standard)
        variances, axes = np.linalg.eigh(differences.T @ differences)
        variances = variances / (variances.mean() or 1) + SHRINKAGE
        whitening = (axes / np.sqrt(variances)) @ axes.T
        return Normalisation(standardise.mean, (whitening * standardise.scale[:, None]).astype(np.float32))


def _spread(recordings: Sequence[Frames], most: int) -> list[Frames]:
    count = min(most, len(recordings))
    return [recordings[i * len(recordings) // count] for i in range(count)]


def _directions(frames: Frames) -> Frames:
    """The first frames at unit length, as the cosine distance sees them."""
    values = frames.values[:MAX_FRAMES]
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    return frames.with_values(values / np.where(lengths > 0, lengths, 1))


def _differences(pool: Sequence[Frames]) -> Matrix:
    """Between the frames that DTW pairs in similar recordings, shape (pairs of frames, coefficients)."""
    matcher, seekers, differences = Dtw(), _spread(pool, PAIRS), []
    nearest = matcher.distances(seekers, pool).argsort(kind="stable")
    for number, seeker in enumerate(seekers):
        partner = pool[nearest[number, min(1 + number % PARTNERS, len(pool) - 1)]]
        mine, theirs = matcher.alignment(seeker, partner).path.T
        differences.append(seeker.values[mine] - partner.values[theirs])
    return np.concatenate(differences, dtype=np.float64)
