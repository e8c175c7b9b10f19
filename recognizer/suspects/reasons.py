"""Why a recording is suspect, and how the reasons rank. Nothing here touches audio."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from recognizer.data.recording import Recording
from recognizer.data.scoring import NONE

WORD, SPEAKER, UNLIKE, DUPLICATE = "another-word", "another-speaker", "unlike", "duplicate"
BY_RECOGNITION = (WORD, SPEAKER, UNLIKE)
"""Acting on these removes what a recogniser finds hard, which flatters its WER."""
HEARD_WORD, HEARD_NONE = "listeners-word", "listeners-none"
"""People who listened blind agree on another word than the label, or that it is none of the words."""
LISTENERS_SEVERITY = 2.0

FLAG_SEVERITY = {
    "several-words": 0.45,
    "cut-off": 0.35,
    "clipped": 0.3,
    "noisy": 0.25,
    "quiet": 0.2,
    "narrow-band": 0.15,
}
FURTHER_REASON = 0.01


@dataclass(frozen=True)
class Reason:
    kind: str
    severity: float
    """From 0 to 1. Clear evidence of a wrong label outranks every fault of quality. Listeners outrank all."""
    word: str = ""
    """The word that it sounds like."""
    like: str = ""
    """The id of the recording that it repeats, or that has the nearest voice."""


def with_flags(
    recordings: Iterable[Recording], found: Mapping[str, list[Reason]], flags: Mapping[str, Sequence[str]]
) -> dict[str, list[Reason]]:
    """Add the flags of preprocessing to what was found, and put each recording's worst reason first."""
    suspects = {}
    for recording in recordings:
        raised = FLAG_SEVERITY.keys() & flags.get(recording.id, ())
        if len(recording.words) > 1:
            raised.discard("several-words")
        if every := [*found.get(recording.id, ()), *(Reason(flag, FLAG_SEVERITY[flag]) for flag in raised)]:
            suspects[recording.id] = sorted(every, key=lambda reason: -reason.severity)
    return suspects


def with_listeners(
    recordings: Iterable[Recording], found: Mapping[str, list[Reason]], agreed: Mapping[str, str | None]
) -> dict[str, list[Reason]]:
    """Add a reason wherever the answer that listeners `agreed` on is not the label. It replaces a guess."""
    suspects = dict(found)
    for recording in recordings:
        if (word := agreed.get(recording.id)) and (word,) != recording.words:
            kind, word = (HEARD_NONE, "") if word == NONE else (HEARD_WORD, word)
            rest = (reason for reason in found.get(recording.id, ()) if reason.kind != WORD)
            suspects[recording.id] = [Reason(kind, LISTENERS_SEVERITY, word), *rest]
    return suspects


def score(reasons: Sequence[Reason]) -> float:
    """A recording's place in the queue, highest first. Further reasons only break near ties."""
    return max(reason.severity for reason in reasons) + FURTHER_REASON * (len(reasons) - 1)
