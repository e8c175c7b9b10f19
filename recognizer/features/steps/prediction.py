"""Linear prediction by the autocorrelation method, for many frames at once."""

import numpy as np

from recognizer.audio.spectra import SILENCE
from recognizer.quantities import Matrix

CONDITIONING = 1e-9
"""White noise, as a share of each frame's power, that keeps the recursion stable on pure tones."""


def autocorrelation(frames: Matrix, order: int) -> Matrix:
    """Lags 0 to `order` of frames that are already windowed, shape (frames, order + 1)."""
    x, length = frames.astype(np.float64), frames.shape[1]
    return np.stack([np.vecdot(x[:, lag:], x[:, : length - lag]) for lag in range(order + 1)], axis=1)


def levinson(lags: Matrix) -> tuple[Matrix, Matrix]:
    """The coefficients of A(z) = 1 + Σ a_k z^-k, shaped like `lags`, and each frame's prediction error."""
    r = np.ascontiguousarray(lags.T, np.float64)
    a = np.zeros_like(r)
    a[0] = 1
    error = r[0] * (1 + CONDITIONING) + SILENCE**2
    for m in range(1, len(r)):
        reflection = -(a[:m] * r[m:0:-1]).sum(axis=0) / error
        a[1 : m + 1] += reflection * a[m - 1 :: -1]
        error = error * (1 - reflection**2)
    return a.T, error
