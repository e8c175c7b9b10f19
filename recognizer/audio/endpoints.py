"""Where the speech in a clip starts and ends."""

from dataclasses import dataclass

import numpy as np

from recognizer.audio.activity import find_activity
from recognizer.quantities import RATE, Matrix, Samples, Span
from recognizer.registry import Part, Registry

ENVELOPE_WINDOW = RATE * 20 // 1000
FOOT, SHOULDER = 0.1, 0.9


@dataclass(frozen=True)
class Endpointer(Part):
    def find(self, samples: Samples) -> Span:
        """The speech of a clip that has at least one sample. The span is never empty."""
        raise NotImplementedError


ENDPOINTERS: Registry[Endpointer] = Registry("endpointer", __name__, Endpointer)


@ENDPOINTERS.register("adaptive", "adaptive endpoints")
@dataclass(frozen=True)
class Adaptive(Endpointer):
    """From the first to the last sound that stands out from the clip's own background."""

    def find(self, samples: Samples) -> Span:
        return find_activity(samples).span


@ENDPOINTERS.register("attack-decay", "attack-decay endpoints")
@dataclass(frozen=True)
class AttackDecay(Endpointer):
    """Where the lines through 10% and 90% of the peak energy meet zero (system A)."""

    def find(self, samples: Samples) -> Span:
        before = ENVELOPE_WINDOW // 2
        total = np.pad(np.square(samples, dtype=np.float64), (before + 1, before - 1)).cumsum()
        envelope = total[ENVELOPE_WINDOW:] - total[:-ENVELOPE_WINDOW]
        return _onset(envelope), len(samples) - _onset(envelope[::-1])


def _onset(envelope: Matrix) -> int:
    foot, shoulder = (int(np.argmax(envelope > share * envelope.max())) for share in (FOOT, SHOULDER))
    return max(0, round(foot - (shoulder - foot) * FOOT / (SHOULDER - FOOT)))


@ENDPOINTERS.register("none", "no endpointing")
@dataclass(frozen=True)
class Whole(Endpointer):
    """The whole clip, as given."""

    def find(self, samples: Samples) -> Span:
        return 0, len(samples)
