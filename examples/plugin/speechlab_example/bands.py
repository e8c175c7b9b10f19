"""A feature that is no more than a function of the samples."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recognizer.features import FRONT_ENDS
from recognizer.features.function import FunctionFrontEnd
from recognizer.registry import option


@FRONT_ENDS.register("log-bands")
@dataclass(frozen=True)
class LogBands(FunctionFrontEnd):
    """The log power in bands of equal width, less its mean."""

    bands: int = option(16, "How many bands", low=2, high=64)

    def frames(self, samples: np.ndarray, rate: int) -> np.ndarray:
        length = rate // 40
        windows = sliding_window_view(np.pad(samples, (0, length)), length)[:: rate // 100]
        power = np.abs(np.fft.rfft(windows * np.hamming(length))) ** 2
        levels = np.log([band.sum(axis=1) + 1e-8 for band in np.array_split(power, self.bands, axis=1)]).T
        return levels - levels.mean()
