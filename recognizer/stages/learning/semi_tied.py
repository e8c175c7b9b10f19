"""Maximum-likelihood transforms for diagonal Gaussians, by Gales's row-by-row update."""

import numpy as np

from recognizer.quantities import Matrix
from recognizer.stages.learning.classes import Scatter

SWEEPS = 30


def log_likelihood(rows: Matrix, scatter: Scatter, kept: int) -> float:
    """Per frame and up to a constant, when the rows after the first `kept` model no class."""
    by_class = np.einsum("ka,jab,kb->jk", rows[:kept], scatter.covariances, rows[:kept])
    shared = np.einsum("ka,ab,kb->k", rows[kept:], scatter.total, rows[kept:])
    spread = np.average(np.log(by_class).sum(axis=1), weights=scatter.counts) + np.log(shared).sum()
    return float(np.linalg.slogdet(rows)[1] - spread / 2)


def maximise(start: Matrix, scatter: Scatter, kept: int, sweeps: int = SWEEPS) -> Matrix:
    """The square matrix that `log_likelihood` climbs to from `start`. Keeping every row is semi-tying."""
    rows, shares = start.copy(), scatter.counts / scatter.counts.sum()
    flat = scatter.covariances.reshape(len(shares), -1)
    for _ in range(sweeps):
        for k, row in enumerate(rows):
            if k < kept:
                g = (shares / (flat @ np.outer(row, row).ravel()) @ flat).reshape(rows.shape)
            else:
                g = scatter.total / (row @ scatter.total @ row)
            cofactors = np.linalg.inv(rows)[:, k]
            direction = np.linalg.solve(g, cofactors)
            rows[k] = direction / np.sqrt(cofactors @ direction)
    return rows
