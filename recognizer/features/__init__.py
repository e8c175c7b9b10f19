"""Front ends: from a clip to frames of static coefficients. One module each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recognizer.data.checks import check_frames, one_at_a_time
from recognizer.data.frames import Clip, Frames
from recognizer.quantities import RATE, Samples
from recognizer.registry import Part, Registry


@dataclass(frozen=True)
class FrontEnd(Part):
    rate: ClassVar[int] = RATE
    """The samples a second of its clips: 8,000, or 16,000 for audio made from the original."""
    pretrained: ClassVar[bool] = False
    """Whether it loads a model, which is too dear to do merely to check a setting."""
    rounding: ClassVar[float] = 0.01
    """How far its frames may differ between computers, as a share of their largest value."""

    @property
    def loads_named_model(self) -> bool:
        """Whether its settings make the process download or read a model of the user's choice."""
        return False

    @property
    def available(self) -> bool:
        """Whether all that it needs is on this computer, so that using it downloads nothing."""
        return True

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        """Return the statics of each clip. Clips come in batches for speed only: none affects another."""
        raise NotImplementedError

    def run(self, clips: Sequence[Clip]) -> list[Frames]:
        """Call `extract`. An outside front end gets one clip at a time, and what it returns is checked."""
        return (
            one_at_a_time(self, self.extract, clips, check_frames) if self.is_outside else self.extract(clips)
        )

    def probe(self) -> Frames:
        """Return the statics of a fixed sound, which show its coefficients and any change to it."""
        sound = probe_sound(self.rate)
        return self.run([Clip(sound, 0, len(sound), self.rate)])[0]

    def derive(self, statics: Frames) -> Frames:
        """Append this front end's derivatives to whatever statics the stages left, before frames drop."""
        return statics

    def evenly_spaced(self, count: int) -> "FrontEnd":
        """Return this front end with exactly `count` frames spread over the word, if it can place them."""
        return self


def probe_sound(rate: int) -> Samples:
    """Return half a second of noise that swells and fades. Saved recognisers rely on its never changing."""
    return (np.random.RandomState(0).normal(0, 0.1, rate // 2) * np.hanning(rate // 2)).astype(np.float32)


FRONT_ENDS: Registry[FrontEnd] = Registry("feature", __name__, FrontEnd)
