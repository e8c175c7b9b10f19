"""The two Wiener stages of ES 202 050, in blocks of 80 samples on the 16-bit scale.

A stage's filters depend only on its input, so each step runs over the whole signal before the next.
Blocks are counted from t = 1, as in the standard, and stored from row 0.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recognizer.audio.spectra import frame, power_spectra
from recognizer.features.steps.cepstrum import mel_spaced
from recognizer.kernels.compilation import compiled
from recognizer.quantities import RATE, Matrix

BLOCK, LENGTH, BEFORE = 80, 200, 20
BINS, BANDS, REACH = 65, 25, 8
EPS = math.exp(-10)
LEAST_SNR = 0.079432823
OFFSET_POLE = 1 - 1 / 1024
WINDOW = 0.5 - 0.5 * np.cos(2 * np.pi * (np.arange(LENGTH) + 0.5) / LENGTH)

BAND_BINS = np.floor(2 * (BINS - 1) * mel_spaced(0, RATE / 2, BANDS) / RATE + 0.5)
_TRIANGLES = np.stack([np.interp(np.arange(BINS), BAND_BINS, peak) for peak in np.eye(BANDS)], axis=1)
MEL_SMOOTHING = _TRIANGLES / _TRIANGLES.sum(axis=0)
CENTRES = np.r_[0, (np.linspace(0, RATE / 2, BINS) @ MEL_SMOOTHING)[1:-1], RATE / 2]
_WIDTHS = (np.r_[CENTRES[1:], CENTRES[-1]] - np.r_[CENTRES[0], CENTRES[:-1]]) / RATE
_LAGS = np.arange(-REACH, REACH + 1)
MEL_IDCT = _WIDTHS[:, None] * np.cos(2 * np.pi * np.outer(CENTRES, _LAGS) / RATE)
TAPS = MEL_IDCT * (0.5 + 0.5 * np.cos(2 * np.pi * _LAGS / len(_LAGS)))
"""From 25 band gains to the 17 taps of a zero-phase filter."""


@dataclass(frozen=True)
class FirstStage:
    """What the voice detector reads, a row per block."""

    bin_gains: Matrix
    band_gains: Matrix
    speech_run: NDArray[np.int64]


def reduce_noise(signal: Matrix) -> tuple[Matrix, FirstStage]:
    """The signal after both stages and offset compensation, with no delay and at its own length."""
    x = np.zeros(-(-len(signal) // BLOCK) * BLOCK)
    x[: len(signal)] = signal
    blocks = x.reshape(-1, BLOCK)
    speech, run = _detect_speech(0.5 + 16 * np.log2(1 + np.vecdot(blocks, blocks) / 64))

    power, mean_power = _spectra(x)
    gains, denoised = _wiener_gains(power, mean_power, _noise_between_speech(mean_power, speech))
    first = FirstStage(gains, gains @ MEL_SMOOTHING, run)
    y = _filter(x, first.band_gains @ TAPS)

    power, mean_power = _spectra(y)
    noise = _residual_noise(mean_power)
    gains, _ = _wiener_gains(power, mean_power, noise)
    alpha = _aggression(denoised, noise.sum(axis=1))[:, None]
    y = _filter(y, (1 - alpha + alpha * (gains @ MEL_SMOOTHING)) @ TAPS)
    _remove_offset(y)
    return y[: len(signal)], first


def _spectra(x: Matrix) -> tuple[Matrix, Matrix]:
    """Each block's power in 65 bins, and its mean with the block before."""
    padded = np.concatenate([np.zeros(BEFORE), x, np.zeros(LENGTH - BEFORE - BLOCK)])
    fine = power_spectra(frame(padded, LENGTH, BLOCK), WINDOW)
    power = fine[:, ::2].copy()
    power[:, :-1] = (power[:, :-1] + fine[:, 1::2]) / 2
    mean_power = power / 2
    mean_power[1:] += power[:-1] / 2
    return power, mean_power


@compiled
def _detect_speech(energy: Matrix) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each block, whether the noise estimate must skip it, and how long speech has lasted."""
    flags, runs = np.empty(len(energy), np.int64), np.empty(len(energy), np.int64)
    level, run, hangover = 0.0, 0, 0
    for t in range(1, len(energy) + 1):
        e, flag = energy[t - 1], 0
        if t < 10 or e - level < 20:
            level = max(80.0, level + (1 / t if t < 10 else 0.03 if e < level else 0.01) * (e - level))
        if t > 4 and e - level > 15:
            flag, run = 1, run + 1
        elif t > 4:
            if run > 4:
                hangover = 15
            run = 0
            if hangover > 0:
                flag, hangover = 1, hangover - 1
        flags[t - 1], runs[t - 1] = flag, run
    return flags, runs


@compiled
def _noise_between_speech(mean_power: Matrix, speech: NDArray[np.int64]) -> Matrix:
    noise = np.empty(mean_power.shape)
    for t in range(1, len(noise) + 1):
        memory = 1.0 if speech[t - 1] else 1 - 1 / min(t, 100)
        for i in range(BINS):
            before = noise[t - 2, i] if t > 1 else EPS
            noise[t - 1, i] = max(EPS, memory * before + (1 - memory) * math.sqrt(mean_power[t - 1, i]))
    return noise


@compiled
def _residual_noise(mean_power: Matrix) -> Matrix:
    noise = np.empty(mean_power.shape)
    for t in range(1, len(noise) + 1):
        for i in range(BINS):
            p, q = mean_power[t - 1, i], (noise[t - 2, i] if t > 1 else EPS) ** 2
            if t <= 10:
                q = (1 - 1 / t) * q + p / t
            else:
                q *= 0.9 + 0.1 * p / (p + q) * (1 + 1 / (1 + 0.1 * p / q))
            noise[t - 1, i] = max(EPS, math.sqrt(q))
    return noise


@compiled
def _wiener_gains(power: Matrix, mean_power: Matrix, noise: Matrix) -> tuple[Matrix, Matrix]:
    """The gain of each bin, and each block's total denoised magnitude. Ratios are of magnitudes."""
    gains, totals, denoised = np.empty(power.shape), np.empty(len(power)), np.empty(BINS)
    for t in range(len(power)):
        total = 0.0
        for i in range(BINS):
            ratio = math.sqrt(mean_power[t, i]) / noise[t, i]
            prior = 0.98 * (denoised[i] if t else 0.0) / noise[t, i] + 0.02 * max(ratio - 1, 0.0)
            refined = max(prior / (1 + prior) * ratio, LEAST_SNR)
            gains[t, i] = refined / (1 + refined)
            denoised[i] = gains[t, i] * math.sqrt(power[t, i])
            total += denoised[i]
        totals[t] = total
    return gains, totals


@compiled
def _aggression(denoised: Matrix, noise: Matrix) -> Matrix:
    """Gain factorisation: how much of the second filter applies, from 0.1 in speech to 0.8 in noise."""
    alphas, low, alpha, last = np.empty(len(noise)), 0.0, 0.8, len(noise) - 1
    for t in range(1, len(noise) + 1):
        ahead = denoised[min(t + 1, last)]
        ratio = denoised[t - 1] * denoised[min(t, last)] * ahead / noise[t - 1] ** 3
        snr = 20 / 3 * math.log10(max(ratio, 1e-5))
        if t < 10 or snr - low < 10:
            low += (1 / t if t < 10 else 0.05 if snr < low else 0.01) * (snr - low)
        if ahead > 100:
            alpha = min(alpha + 0.15, 0.8) if snr < low + 3.5 else max(alpha - 0.3, 0.1)
        alphas[t - 1] = alpha
    return alphas


def _filter(x: Matrix, taps: Matrix) -> Matrix:
    """Each block through its own symmetric filter."""
    padded = np.concatenate([np.zeros(REACH), x, np.zeros(REACH)])
    return np.einsum("tnk,tk->tn", frame(padded, len(_LAGS), 1).reshape(len(taps), BLOCK, -1), taps).ravel()


@compiled
def _remove_offset(y: Matrix) -> None:
    previous, z = 0.0, 0.0
    for n in range(len(y)):
        z, previous = y[n] - previous + OFFSET_POLE * z, y[n]
        y[n] = z
