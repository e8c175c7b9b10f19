"""Training a quantiser: sharing out the bits, finding codebooks and fitting the decoder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Matrix
from recognizer.stages.coding.quantiser import Quantiser, in_blocks, with_neighbours

MOST_BITS = 8
"""Per codebook, as in ETSI's largest."""
MOST_VECTORS = 16_000
"""Over 60 for each entry of the largest codebook; more cost time and change little."""
_RIDGE = 1e-4


def allocate(variances: Sequence[Matrix], bits: int) -> list[int]:
    """Give each bit to the group of components whose squared error it lowers most, by high-rate theory."""
    sizes = np.array([len(group) for group in variances])
    errors = np.array([group.sum() for group in variances], float)
    shares = np.zeros(len(sizes), int)
    for _ in range(min(bits, MOST_BITS * len(sizes))):
        best = np.where(shares < MOST_BITS, errors * (1 - 4 ** (-1 / sizes)), -1).argmax()
        shares[best] += 1
        errors[best] *= 4 ** (-1 / sizes[best])
    return shares.tolist()


def split_by_water_filling(variances: Matrix, bits: int) -> list[int]:
    """Group sizes for components of falling variance: as many to a codebook as `MOST_BITS` can serve."""
    rates = np.zeros(len(variances))
    for _ in range(4 * bits):
        rates[(variances * 4**-rates).argmax()] += 0.25
    used = rates[rates > 0]
    groups = (np.cumsum(used) - used / 2) * -(-bits // MOST_BITS) // bits
    return np.unique(groups, return_counts=True)[1].tolist()


def train(
    recordings: Sequence[Matrix], analysis: Matrix, sizes: Sequence[int], bits: int, reach: int, seed: int
) -> Quantiser:
    """Spend `bits` a block on groups of these `sizes` of the first columns of `analysis`.

    The decoder is the least-squares map from `reach` blocks on each side. It interpolates what was not
    sent, and smooths the quantisation noise.
    """
    mean = np.concatenate(recordings).mean(axis=0, dtype=np.float64)
    block = len(analysis) // len(mean)
    blocks = [in_blocks(values - mean, block) for values in recordings]
    wanted = np.concatenate(blocks)
    drawn = wanted[np.random.default_rng(seed % 2**32).permutation(len(wanted))[:MOST_VECTORS]]
    groups = np.split(analysis, np.cumsum(sizes), axis=1)[:-1]
    shares = allocate([(drawn @ group).var(axis=0) for group in groups], bits)
    sent = [(group, share) for group, share in zip(groups, shares, strict=True) if share]
    codebooks = tuple(_codebook(drawn @ group, 2**share) for group, share in sent)
    coder = Quantiser(mean, block, np.hstack([group for group, _ in sent]), codebooks, np.empty(0))

    got = np.concatenate(
        [with_neighbours(coder.components(coder.nearest(b @ coder.analysis)), reach) for b in blocks]
    )
    gram = got.T @ got
    gram[np.diag_indices_from(gram)] *= 1 + _RIDGE
    return replace(coder, synthesis=np.linalg.lstsq(gram, got.T @ wanted)[0])


def _codebook(vectors: Matrix, size: int) -> Matrix:
    with IMPORT_LOCK:
        from sklearn.cluster import KMeans
        from threadpoolctl import threadpool_limits

    distinct = np.unique(vectors, axis=0)
    if len(distinct) > size:
        with threadpool_limits(1, "openmp"):  # More threads would add up in an order that varies.
            distinct = KMeans(size, max_iter=25, tol=1e-3, random_state=0).fit(vectors).cluster_centers_
    # Repeating entries makes every index that a damaged stream may hold a valid one.
    return distinct[np.arange(size) % len(distinct)]
