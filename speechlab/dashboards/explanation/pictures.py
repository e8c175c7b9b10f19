"""Arrays as small pictures that a page can hold inline, and points as SVG coordinates."""

import io
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from recognizer.quantities import Matrix

MOST_PIXELS = 600
"""Along one side. A longer one is thinned out."""
SHADES = 255
"""A palette's remaining entry is transparent, for cells that hold no number."""
SKEWED = 0.1
"""Values such as energies, whose median is under this share of their top, are shaded by their logarithm."""
LOGARITHMIC_RANGE = 1e5

Ramp = tuple[tuple[int, int, int], ...]
# Both grow steadily lighter, so they read without colour vision. explanation.css repeats them as legends.
FEATURES: Ramp = ((28, 16, 68), (114, 31, 129), (205, 64, 113), (253, 150, 104), (252, 253, 191))
COSTS: Ramp = ((8, 24, 58), (24, 82, 140), (62, 150, 178), (160, 212, 200), (250, 250, 225))


@dataclass(frozen=True)
class Scale:
    """The colours of pictures that are meant to be compared."""

    ramp: Ramp
    low: float
    high: float
    logarithmic: bool = False

    @classmethod
    def of(cls, ramp: Ramp, arrays: Iterable[Matrix], percentiles: tuple[float, float] = (0, 100)) -> "Scale":
        values = np.concatenate([array[np.isfinite(array)] for array in arrays])
        low, high = np.percentile(values, percentiles).tolist() if values.size else (0, 1)
        if values.size and low >= 0 and np.median(values) < SKEWED * high:
            return cls(ramp, max(low, high / LOGARITHMIC_RANGE), high, logarithmic=True)
        return cls(ramp, low, high)

    def picture(self, values: Matrix) -> str:
        """Return a PNG's data URL, with the first axis running right and the second running up."""
        across, up = (-(-size // MOST_PIXELS) for size in values.shape)
        values = values[::across, ::up].T[::-1]
        warp = np.log if self.logarithmic else np.asarray
        low, high = warp(self.low), warp(self.high)
        shares = (warp(values.clip(self.low, self.high)) - low) / (high - low or 1)
        shades = np.where(np.isfinite(values), np.rint(shares * (SHADES - 1)), SHADES)
        image = Image.fromarray(shades.astype(np.uint8))
        places = np.linspace(0, len(self.ramp) - 1, SHADES + 1)
        channels = [np.interp(places, range(len(self.ramp)), levels) for levels in np.transpose(self.ramp)]
        image.putpalette(np.column_stack(channels).astype(np.uint8).tobytes())
        image.save(file := io.BytesIO(), "png", transparency=SHADES)
        return f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"


def points(x: ArrayLike, y: ArrayLike) -> str:
    """Write a polyline for a 100 by 100 box, from shares of its width and of its height from the bottom."""
    return " ".join(f"{100 * a:.2f},{100 - 100 * b:.2f}" for a, b in np.column_stack((x, y)).tolist())
