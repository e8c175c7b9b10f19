"""What the templates draw for one sound and for one match."""

from typing import Any

import numpy as np

from recognizer.audio.spectra import decibels, frame, mean_square
from recognizer.evaluation.explanation import AnalysedRecording, Match
from recognizer.quantities import RATE
from speechlab.dashboards.explanation.pictures import MOST_PIXELS, Scale, points

ENVELOPE_WINDOW = RATE * 20 // 1000
ENVELOPE_POINTS = 200
ENVELOPE_RANGE, FOOT = 60, 6
"""The most decibels shown under the peak, and under the quietest moment."""
MOST_RUNGS = 150


def sound_panel(sound: AnalysedRecording, features: Scale) -> dict[str, Any]:
    """The energy envelope with the endpoints, over the features on the same time axis.

    Times count from the start of the recording, as a crop does, so a lead-in of noise lies before zero.
    """
    clip, frames, length = sound.clip, sound.frames, len(sound.clip.samples)
    padded = np.pad(clip.samples, ENVELOPE_WINDOW // 2)
    levels = decibels(mean_square(frame(padded, ENVELOPE_WINDOW, max(length // ENVELOPE_POINTS, 1))))
    heights = (1 + (levels - levels.max()) / min(np.ptp(levels) + FOOT, ENVELOPE_RANGE)).clip(0) * 0.95
    # A column shows the nearest frame, or nothing where frames were cropped or dropped.
    instants = (np.arange(MOST_PIXELS) + 0.5) / MOST_PIXELS * length / RATE
    nearest = np.searchsorted((frames.times[1:] + frames.times[:-1]) / 2, instants)
    hop = np.median(np.diff(frames.times)) if len(frames) > 1 else ENVELOPE_WINDOW / RATE
    covered = np.abs(frames.times[nearest] - instants) <= 0.51 * hop
    return {
        "recording": sound.recording,
        "envelope": points([0, *np.linspace(0, 1, len(heights)), 1], [0, *heights, 0]),
        "left": 100 * clip.start / length,
        "right": 100 * clip.end / length,
        "first": -sound.lead_in / RATE,
        "start": (clip.start - sound.lead_in) / RATE,
        "end": (clip.end - sound.lead_in) / RATE,
        "last": (length - sound.lead_in) / RATE,
        "picture": features.picture(np.where(covered[:, None], frames.values[nearest], np.nan)),
        "frames": len(frames),
    }


def match_panel(
    match: Match, test: AnalysedRecording, features: Scale, local: Scale, total: Scale
) -> dict[str, Any]:
    """The two cost matrices with the path, and the path again as rungs between the two sequences."""
    warping = match.warping
    width, height = warping.local.shape
    x, y = ((warping.path + 0.5) / (width, height)).T
    every = max(-(-len(x) // MOST_RUNGS), 1)
    panel = {
        "words": match.words,
        "cost": warping.cost,
        "width": width,
        "height": height,
        "path": points(x, y),
        "rungs": "".join(
            f"M{100 * a:.2f} 0L{100 * b:.2f} 100" for a, b in zip(x[::every], y[::every], strict=True)
        ),
        "steps": [
            [i, j, *_rounded(warping.local[i, j], warping.accumulated[i, j])]
            for i, j in warping.path.tolist()
        ],
        "local": local.picture(warping.local),
        "accumulated": total.picture(warping.accumulated),
        "test_strip": features.picture(test.frames.values[match.rows]),
    }
    if match.template:
        values = match.template.frames.values
        return panel | {"strip": features.picture(values), "upright_strip": features.picture(values.T[::-1])}
    starts = np.cumsum([0, *(size for _, size in match.states)]).tolist()
    bands = [
        {
            "word": word,
            "top": 100 - 100 * (start + size) / height,
            "middle": 100 - 100 * (start + size / 2) / height,
        }
        for (word, size), start in zip(match.states, starts, strict=False)
    ]
    states = [
        f"state {n + 1} of “{word}”" if word else "silence"
        for word, size in match.states
        for n in range(size)
    ]
    return panel | {"bands": bands, "states": states}


def _rounded(*costs: float) -> list[float | None]:
    return [
        float(f"{cost:.4g}" if abs(cost) < 1000 else f"{cost:.0f}") if np.isfinite(cost) else None
        for cost in costs
    ]
