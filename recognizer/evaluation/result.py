"""One system's result under one noise condition, as an object, as JSON and as sclite's transcripts."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from recognizer.data.scoring import Prediction, Tally
from recognizer.evaluation.open_set import Detection
from recognizer.evaluation.protocols import Protocol
from recognizer.evaluation.settings import Setup, setup_fields
from recognizer.quantities import Decibels, Seconds
from recognizer.systems.system import System


@dataclass(repr=False)
class Result:
    """One system under one noise condition."""

    system: System
    protocol: Protocol
    noise: str | None
    snr: Decibels | None
    speakers: dict[str, Tally]
    predictions: Iterable[Prediction]
    notes: list[str] = field(default_factory=list)
    facts: list[dict[str, Any]] = field(default_factory=list)
    seconds: Seconds = 0.0
    adapted: bool = False
    """Whether it used the test speaker's other, unlabelled audio."""
    unadapted: "Result | None" = None
    """For an adapted result, the same system with adaptation switched off."""
    channel: str = "none"
    training_noise: Sequence[str] = ()
    line_ids: Callable[[], Mapping[str, str]] | None = None
    """Gives each recording's id in transcript files, where the recordings have ids of their own."""

    def __repr__(self) -> str:
        wer = "nothing tested" if self.wer is None else f"WER {self.wer:.2%}"
        return f"<Result: {self.system}, {self.protocol}, {self.condition}: {wer}>"

    @property
    def setup(self) -> Setup:
        return self.system, self.protocol

    @property
    def condition(self) -> str:
        """The noise in which it was tested, in words."""
        return (self.noise or "clean") + ("" if self.snr is None else f" {self.snr:g} dB")

    @cached_property
    def total(self) -> Tally:
        return Tally.total(self.speakers.values())

    @property
    def wer(self) -> float | None:
        return self.total.wer

    @cached_property
    def detection(self) -> Detection | None:
        """Under `open-set`, the false accepts and misses at any threshold."""
        return Detection.of(self.predictions, self.facts)

    def to_dict(self) -> dict[str, Any]:
        summary: dict[str, Any] = (
            setup_fields(*self.setup) | {"noise": self.noise, "snr": self.snr} | self.total.to_dict()
        )
        named = summary.pop("speaker_confusion")
        if named and self.protocol.scores_speaker:
            right = sum(row.get(speaker, 0) for speaker, row in named.items())
            total = sum(sum(row.values()) for row in named.values())
            summary |= {"speaker_accuracy": right / total, "speaker_confusion": named}
        if self.detection:
            summary["open_set"] = self.detection.to_dict()
        return summary | {
            "speakers": {name: tally.headline() for name, tally in sorted(self.speakers.items())},
            "channel": self.channel,
            "training_noise": list(self.training_noise),
            "outside": self.system.is_outside,
            "speaker_normalised": self.adapted,
            "unadapted": self.unadapted
            and setup_fields(*self.unadapted.setup) | self.unadapted.total.headline(),
            "notes": self.notes,
            "facts": self.facts,
        }

    def trn(self, side: str) -> Iterator[str]:
        """Yield the lines of sclite's transcript of `reference` or `words`, for the tested recordings."""
        own = self.line_ids() if self.line_ids else {}
        for number, prediction in trn_ids(self.predictions):
            if not prediction.untested:
                words = " ".join(_TRN_SYNTAX.sub("_", word) for word in getattr(prediction, side))
                yield f"{words} ({own.get(prediction.recording, number)})\n"


# sclite reads brackets, braces, slashes and @ as markup, and cuts the speaker from an id at - or _.
_TRN_SYNTAX = re.compile(r"[\s(){}/@;*]")


def trn_ids(predictions: Iterable[Prediction]) -> Iterator[tuple[str, Prediction]]:
    ordered = sorted(predictions, key=lambda p: (p.speaker, p.reference, len(p.recording), p.recording))
    for number, prediction in enumerate(ordered):
        speaker = re.sub(r"[\W_]", ".", prediction.speaker)
        yield f"{speaker}-{number:06d}", prediction
