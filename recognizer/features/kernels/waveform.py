"""SNR-dependent waveform processing: the strong part of each pitch period is raised, the rest lowered."""

import numpy as np
from numpy.typing import NDArray

from recognizer.kernels.compilation import compiled
from recognizer.quantities import Matrix

LENGTH = 200
LEAST_ENERGY = 100
SMOOTHING = 4
SHORTEST_PERIOD, LONGEST_PERIOD = 25, 79
WEAK, STRONG = 0.4, 0.6
STRONG_SHARE, EARLY = 0.8, 4


@compiled
def stress_pitch_pulses(frames: Matrix) -> None:
    """Weight each frame, shape (frames, 200), in place."""
    teager, contour = np.empty(LENGTH + 2 * SMOOTHING), np.empty(LENGTH)
    mask, peaks = np.empty(LENGTH + 1), np.empty(LENGTH, np.int64)
    for f in range(len(frames)):
        u = frames[f]
        energy = 0.0
        for n in range(LENGTH):
            energy += u[n] * u[n]
            mask[n] = WEAK
        if energy < LEAST_ENERGY:
            continue
        _teager_contour(u, teager, contour)
        count = _find_peaks(contour, peaks)
        for k in range(count if count > 1 else 0):
            gap = peaks[k + 1] - peaks[k] if k + 1 < count else peaks[k] - peaks[k - 1]
            first = peaks[k] - EARLY
            for n in range(max(first, 0), min(first + int(np.ceil(STRONG_SHARE * gap)), LENGTH)):
                mask[n] = STRONG
        mask[LENGTH] = mask[LENGTH - 1]
        for n in range(LENGTH):
            u[n] *= mask[n] + mask[n + 1]


@compiled
def _teager_contour(u: Matrix, teager: Matrix, contour: Matrix) -> None:
    for i in range(len(teager)):
        n = min(max(i - SMOOTHING, 0), LENGTH - 1)
        teager[i] = np.floor(abs(u[n] * u[n] - u[max(n - 1, 0)] * u[min(n + 1, LENGTH - 1)]) / 4 + 0.5)
    for n in range(LENGTH):
        total = 0.0
        for i in range(2 * SMOOTHING + 1):
            total += teager[n + i]
        contour[n] = total


@compiled
def _find_peaks(contour: Matrix, peaks: NDArray[np.int64]) -> int:
    """Write the peaks in rising order, and return how many there are."""
    highest = 0
    for n in range(LENGTH):
        if contour[n] > contour[highest]:
            highest = n
    if contour[highest] == 0:
        return 0
    count, peak = 1, highest
    peaks[0] = highest
    while peak - SHORTEST_PERIOD > 0:
        peak = _largest(contour, peak - SHORTEST_PERIOD, max(peak - LONGEST_PERIOD, 0))
        for k in range(count, 0, -1):
            peaks[k] = peaks[k - 1]
        peaks[0] = peak
        count += 1
    peak = highest
    while peak + SHORTEST_PERIOD < LENGTH:
        peak = _largest(contour, peak + SHORTEST_PERIOD, min(peak + LONGEST_PERIOD, LENGTH - 1))
        peaks[count] = peak
        count += 1
    return count


@compiled
def _largest(contour: Matrix, near: int, far: int) -> int:
    """Ties go to the position nearest `far`."""
    best, direction = near, 1 if far > near else -1
    for n in range(near, far + direction, direction):
        if contour[n] >= contour[best]:
            best = n
    return best
