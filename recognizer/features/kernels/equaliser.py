"""Blind equalisation, which slowly pulls the mean cepstrum towards that of a flat spectrum."""

import numpy as np

from recognizer.kernels.compilation import compiled
from recognizer.quantities import Matrix

FLAT = np.array([
    -6.618909, 0.198269, -0.740308, 0.055132, -0.227086, 0.144280,
    -0.112451, -0.146940, -0.327466, 0.134571, 0.027884, -0.114905,
])  # fmt: skip
STEP = 9 / 1024
SILENT_LOG_ENERGY = 211 / 64


@compiled
def equalise(cepstra: Matrix, log_energy: Matrix) -> Matrix:
    """c1 to c12, shape (frames, 12), less their running bias."""
    out = np.empty(cepstra.shape)
    for i in range(len(FLAT)):
        bias = 0.0
        for t in range(len(cepstra)):
            out[t, i] = cepstra[t, i] - bias
            bias += STEP * min(max(log_energy[t] - SILENT_LOG_ENERGY, 0.0), 1.0) * (out[t, i] - FLAT[i])
    return out
