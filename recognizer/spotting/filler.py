"""The filler: statistics of speech that is none of the words, which `scripts.make_filler` computes.

They come from 32 minutes of speechocean762 (Zhang and others 2021, CC BY 4.0), pooled over 34 speakers.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from recognizer.quantities import Matrix, Samples
from recognizer.spotting.encoder import encode
from recognizer.threads import Mapper


class Filler(NamedTuple):
    highest: int
    """The highest frequency that the encoder heard."""
    mean: Matrix
    """Of the encoder's frames."""
    projection: Matrix
    """Onto the directions that speech moves most, against what noise, rooms and pitch do."""
    clusters: Matrix
    """The centres of the projected frames, a row each."""
    covariance: Matrix
    """Of the projected frames about their nearest centres."""

    def frames(self, samples: Samples, mapper: Mapper = map) -> Matrix:
        """Return the projected frames of some training audio."""
        return (encode(samples, self.highest, mapper) - self.mean) @ self.projection


def filler_path(highest: int) -> Path:
    return Path(__file__).with_name(f"filler-{highest}.npz")


@cache
def shipped_filler(highest: int) -> Filler:
    with np.load(filler_path(highest)) as arrays:
        return Filler(highest, **arrays)


def cluster(frames: Matrix, count: int, seed: int) -> Matrix:
    """Return `count` centres of the frames."""
    means = MiniBatchKMeans(count, init="random", n_init=1, batch_size=2048, max_iter=10, random_state=seed)
    return means.fit(frames).cluster_centers_


def residuals(frames: Matrix, centres: Matrix) -> Matrix:
    """Return each frame less its nearest centre."""
    return frames - centres[(frames @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)]


def scatter(deviations: Matrix) -> Matrix:
    """Return the covariance about zero."""
    return (deviations.T @ deviations).astype(np.float64) / len(deviations)
