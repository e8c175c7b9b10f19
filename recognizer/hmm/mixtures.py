"""Gaussian mixture likelihoods, sixteen frames at a time, in single precision."""

import math
from typing import Any

from recognizer.kernels.compilation import inlined, kernel
from recognizer.kernels.lanes import (
    LANES,
    add_square,
    binary_exponent,
    fill,
    greatest,
    load,
    multiply_add,
    nearest_whole,
    power_of_two,
    spread,
    store,
)

NEVER = -1e30
"""The logarithm of zero. It is finite so that differences of it are numbers."""
LN2, ROOT2 = math.log(2), math.sqrt(2)
LOWEST_POWER = -40.0
"""Smaller ratios are lost in any sum with 1, and their products would be slow subnormal numbers."""
TILE = 4


@inlined
def exp(x: Any) -> Any:
    """For x ≤ 0, as 2ⁿ times Taylor's series of the remainder."""
    x = greatest(x, fill(x, LOWEST_POWER))
    n = nearest_whole(x * fill(x, 1 / LN2))
    r = multiply_add(n, fill(x, -LN2), x)
    series = fill(x, 1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = multiply_add(series, r, fill(x, coefficient))
    return series * power_of_two(n)


@inlined
def log(x: Any) -> Any:
    """With x = 2ⁿ·m and m near 1, as n·ln 2 + 2·artanh((m - 1) / (m + 1))."""
    n = binary_exponent(x * fill(x, ROOT2))
    unit = power_of_two(n)
    r = (x - unit) / (x + unit)
    series = fill(x, 2 / 7)
    for coefficient in (2 / 5, 2 / 3, 2.0):
        series = multiply_add(series, r * r, fill(x, coefficient))
    return multiply_add(n, fill(x, LN2), series * r)


@inlined
def _add_term(total: Any, x: Any, terms: Any, at: int) -> Any:
    return add_square(total, multiply_add(x, spread(terms, 2 * at), spread(terms, 2 * at + 1)))


@kernel
def emit(
    frames: Any,
    terms: Any,
    log_normalisers: Any,
    first: Any,
    used: Any,
    across: Any,
    shares: Any,
    scores: Any,
) -> None:
    """The log likelihoods `scores[mixture, t]` of the `used` mixtures, and `shares[Gaussian, t]` in them.

    Mixture p has Gaussians `first[p]` to `first[p + 1]`, and the log density of Gaussian g is
    `log_normalisers[g] - Σ (x * terms[g, :, 0] + terms[g, :, 1])²`. `across` is scratch, (dimensions, LANES).
    """
    width, stride, last = terms.shape[1], scores.shape[1] // LANES, len(log_normalisers) - 1
    for chunk in range((len(frames) + LANES - 1) // LANES):
        for t in range(chunk * LANES, chunk * LANES + LANES):
            for k in range(width):
                across[k, t - chunk * LANES] = frames[t, k] if t < len(frames) else 0
        ready = 0
        for p in range(len(used)):
            if not used[p]:
                continue
            g = first[p] if first[p] > ready else ready
            while g < first[p + 1]:
                # A tile may run into the next mixture, which is then ready, but never past the end.
                g1, g2, g3 = g + (g < last), g + 2 * (g + 1 < last), g + 3 * (g + 2 < last)
                s0 = s1 = s2 = s3 = fill(scores, 0)
                for k in range(width):
                    x = load(across, k)
                    s0 = _add_term(s0, x, terms, g * width + k)
                    s1 = _add_term(s1, x, terms, g1 * width + k)
                    s2 = _add_term(s2, x, terms, g2 * width + k)
                    s3 = _add_term(s3, x, terms, g3 * width + k)
                store(shares, g * stride + chunk, spread(log_normalisers, g) - s0)
                store(shares, g1 * stride + chunk, spread(log_normalisers, g1) - s1)
                store(shares, g2 * stride + chunk, spread(log_normalisers, g2) - s2)
                store(shares, g3 * stride + chunk, spread(log_normalisers, g3) - s3)
                g = ready = g + TILE
            best, total = fill(scores, NEVER), fill(scores, 0)
            for g in range(first[p], first[p + 1]):
                best = greatest(best, load(shares, g * stride + chunk))
            for g in range(first[p], first[p + 1]):
                ratio = exp(load(shares, g * stride + chunk) - best)
                store(shares, g * stride + chunk, ratio)
                total = total + ratio
            inverse = fill(scores, 1) / total
            for g in range(first[p], first[p + 1]):
                store(shares, g * stride + chunk, load(shares, g * stride + chunk) * inverse)
            store(scores, p * stride + chunk, best + log(total))
