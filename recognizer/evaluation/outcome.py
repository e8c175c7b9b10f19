"""Predictions as a worker hands them over, and a result that keeps them in memory."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from recognizer.data.scoring import Prediction, Tally, tally_speakers
from recognizer.data.speakers import Speaker
from recognizer.evaluation.protocols import Protocol
from recognizer.evaluation.provenance import COMPUTED, Acoustics, FrozenDataset, Origin
from recognizer.evaluation.result import Counts, Result, SpeakerTests, TestedRows
from recognizer.quantities import Decibels, Seconds
from recognizer.systems.system import System

CLEAN_SPEECH = Acoustics()


@dataclass
class Outcome:
    """Some of one system's predictions under one condition."""

    predictions: list[Prediction] = field(default_factory=list)
    seconds: Seconds = 0.0
    """CPU time spent matching, without features or fitting."""
    notes: list[str] = field(default_factory=list)
    facts: list[dict[str, Any]] = field(default_factory=list)
    """What the stages said about each fit."""

    @classmethod
    def total(cls, outcomes: Sequence[Self]) -> Self:
        return cls(
            [prediction for outcome in outcomes for prediction in outcome.predictions],
            sum(outcome.seconds for outcome in outcomes),
            sorted({note for outcome in outcomes for note in outcome.notes}),
            [facts for outcome in outcomes for facts in outcome.facts],
        )


def join_shares(shares: Iterable[Sequence[Outcome]]) -> list[Outcome]:
    """Return the outcomes of a whole unit from those of its shares, in order."""
    return [Outcome.total(each) for each in zip(*shares, strict=True)]


class MemoryResult(Result):
    """A whole outcome as a result. `Report.of` introduces it to its counterparts."""

    partial, position = False, 0
    unadapted = as_collected = None

    def __init__(
        self,
        outcome: Outcome,
        system: System | None = None,
        protocol: Protocol | None = None,
        acoustics: Acoustics = CLEAN_SPEECH,
        speakers: Sequence[Speaker] = (),
        *,
        origin: Origin = COMPUTED,
        name: str = "",
    ) -> None:
        self.origin, self.system, self.name, self.protocol = origin, system, name, protocol
        self.acoustics, self.adapted = acoustics, bool(system and system.adapts)
        self.predictions, self.seconds = outcome.predictions, outcome.seconds
        self.notes, self.facts = outcome.notes, outcome.facts
        self.speakers = tally_speakers(outcome.predictions)
        self.speaker_counts = {
            name: Counts(t.words, t.errors, t.untested) for name, t in self.speakers.items()
        }
        self.total = total = Tally.total(self.speakers.values())
        self.words, self.errors, self.untested = total.words, total.errors, total.untested
        self.tested = len(outcome.predictions) - total.untested
        self.speakers_tested = sum(bool(tally.words) for tally in self.speakers.values())
        self.dataset = FrozenDataset(len(speakers or self.speakers))
        self.siblings = self.across_conditions = (self,)
        self.identity = object()
        self._given = {speaker.name: speaker for speaker in speakers}

    def __repr__(self) -> str:
        wer = "nothing tested" if self.wer is None else f"WER {self.wer:.2%}"
        return f"<Result: {self}, {self.protocol}, {self.acoustics}: {wer}>"

    @property
    def noise(self) -> str | None:
        return self.acoustics.noise

    @property
    def snr(self) -> Decibels | None:
        return self.acoustics.snr

    def mistakes(self, *others: Result) -> Counter[str]:
        errors: Counter[str] = Counter()
        for result in (self, *others):
            errors.update(errors_by_recording(result.predictions))
        return errors

    def speaker_tests(self) -> dict[str, SpeakerTests]:
        found = {}
        for name, own in self._tested().items():
            given = self._given.get(name)
            whole = bool(given and len(given.recordings) == len(own))
            words = self.counts_of(name).words
            found[name] = SpeakerTests(
                words, len(own), errors_by_recording(own), given and given.digest, whole
            )
        return found

    def transcripts(self, speakers: set[str]) -> Iterator[tuple[str, TestedRows]]:
        tested = self._tested()
        for name in sorted(speakers):
            yield (
                name,
                {p.recording: (p.recording, " ".join(p.reference), " ".join(p.words)) for p in tested[name]},
            )

    def _tested(self) -> dict[str, list[Prediction]]:
        tested: dict[str, list[Prediction]] = {name: [] for name in self.speakers}
        for prediction in self.predictions:
            if not prediction.untested:
                tested[prediction.speaker].append(prediction)
        return tested


def errors_by_recording(predictions: Iterable[Prediction]) -> dict[str, int]:
    return {p.recording: p.errors for p in predictions if p.words != p.reference and not p.untested}
