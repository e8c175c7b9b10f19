"""The results of an evaluation, as objects, JSON, a table and sclite transcripts."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from recognizer.data.recording import AudioSource, Recording
from recognizer.data.scoring import Prediction, Tally
from recognizer.errors import RecognizerError
from recognizer.evaluation.noise_scores import mean_over_noises
from recognizer.evaluation.open_set import Detection
from recognizer.evaluation.planning import Plan
from recognizer.evaluation.schedule import STRING
from recognizer.evaluation.system import System
from recognizer.quantities import Decibels, Seconds, Words
from recognizer.statistics import Interval
from recognizer.systems.workspace import Workspace

if TYPE_CHECKING:
    from recognizer.evaluation.explanation import Explanation


@dataclass
class Result:
    """One system under one noise condition."""

    system: System
    noise: str | None
    snr: Decibels | None
    speakers: dict[str, Tally]
    predictions: Iterable[Prediction] = field(repr=False)
    notes: list[str] = field(default_factory=list)
    facts: list[dict[str, Any]] = field(default_factory=list)
    seconds: Seconds = 0.0
    adapted: bool = False
    """Whether it used the test speaker's other, unlabelled audio."""
    unadapted: "Result | None" = field(default=None, repr=False)
    """For an adapted result, the same system with adaptation switched off."""
    channel: str = "none"
    training_noise: Sequence[str] = ()
    line_ids: Callable[[], Mapping[str, str]] | None = field(default=None, repr=False)
    """Gives each recording's id in transcript files, where the recordings have ids of their own."""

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
            asdict(self.system) | {"noise": self.noise, "snr": self.snr} | self.total.to_dict()
        )
        named = summary.pop("speaker_confusion")
        if named and self.system.parsed_protocol.scores_speaker:
            right = sum(row.get(speaker, 0) for speaker, row in named.items())
            total = sum(sum(row.values()) for row in named.values())
            summary |= {"speaker_accuracy": right / total, "speaker_confusion": named}
        if self.detection:
            summary["open_set"] = self.detection.to_dict()
        return summary | {
            "speakers": {name: tally.headline() for name, tally in sorted(self.speakers.items())},
            "channel": self.channel,
            "training_noise": list(self.training_noise),
            "speaker_normalised": self.adapted,
            "unadapted": self.unadapted and asdict(self.unadapted.system) | self.unadapted.total.headline(),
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


@dataclass
class Report:
    results: Sequence[Result]
    _plan: Plan | None = field(default=None, repr=False)
    _source: AudioSource | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        results: Sequence[Result],
        asked: Collection[System],
        plan: Plan | None = None,
        source: AudioSource | None = None,
    ) -> Self:
        """Return the report on the systems asked for. Any other result is the counterpart of one."""
        by_cell = {(result.system, result.noise, result.snr): result for result in results}
        for result in (result for result in results if result.adapted):
            result.unadapted = by_cell.get((result.system.unadapted(), result.noise, result.snr))  # type: ignore[arg-type]
        return cls([result for result in results if result.system in asked], plan, source)

    def explain(
        self, recording: str | Recording, result: int | Result = 0, *, against: Words = ()
    ) -> "Explanation":
        """Repeat one prediction, and return its working: costs, nearest templates and warping paths.

        Args:
            recording: A recording of the corpus, or its id, as in `Prediction.recording`.
            result: One of `results`, or its position.
            against: The one transcript to match it with, in place of the winner and the right answer.
        """
        from recognizer.evaluation.explanation import explain

        if not self._plan or not self._source:
            raise RecognizerError("only a report from `evaluate` has the audio that an explanation needs")
        chosen = self.results[result] if isinstance(result, int) else result
        wanted = recording if isinstance(recording, str) else recording.id
        [condition] = (
            c for c in self._plan.conditions.tests if (c.noise, c.snr) == (chosen.noise, chosen.snr)
        )
        for unit in (unit for unit in self._plan.units if unit.system == chosen.system):
            if any(r.id == wanted for speaker in unit.scope.tested for r in speaker.recordings):
                return explain(unit, condition, wanted, Workspace(self._source), against=against)
        raise RecognizerError(f"the corpus has no recording {wanted!r}")

    def to_dict(self) -> dict[str, Any]:
        return {"results": [result.to_dict() for result in self.results]}

    def mean_wer(self, features: str | None = None, matcher: str | None = None) -> Interval | None:
        """Return one system's mean WER over its noises from 0 to 20 dB, with its 95% interval.

        It is None if nothing was tested at those levels.

        Args:
            features: The system's feature, which is needed if the report has several.
            matcher: The system's matcher, likewise.
        """
        own = [
            r
            for r in self.results
            if features in (None, r.system.features) and matcher in (None, r.system.matcher)
        ]
        if len({result.system for result in own}) != 1:
            systems = ", ".join(dict.fromkeys(str(result.system) for result in self.results))
            raise RecognizerError(f"name the features and matcher of one of these systems: {systems}")
        return mean_over_noises(own)

    def write_trn(self, folder: str | Path) -> None:
        """Write `ref.trn` and `hyp.trn`; with several results, `ref-N.trn` and `hyp-N.trn` from 1 as well."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        several = len(self.results) > 1
        for number, result in enumerate(self.results, start=1):
            suffix = f"-{number}" if several else ""
            reference = "".join(result.trn("reference"))
            (folder / f"ref{suffix}.trn").write_text(reference, encoding="utf-8")
            (folder / f"hyp{suffix}.trn").write_text("".join(result.trn("words")), encoding="utf-8")
            if several and number == 1:
                (folder / "ref.trn").write_text(reference, encoding="utf-8")

    def remarks(self) -> list[str]:
        """Return the sentences that belong under the table: notes, and why recordings were not tested."""
        remarks = []
        for result in self.results:
            system, total = result.system, result.total
            remarks += [
                f"{system.features} with {system.matcher}: {note}"
                for note in [*result.notes, *filter(None, [result.detection])]
            ]
            remarks += [f"{count} untested: {why}." for why, count in total.untested_reasons.items()]
            if not total.words and STRING not in total.untested_reasons:
                remarks.append(f"Nothing was tested: {system.protocol} needs {system.parsed_protocol.needs}.")
        return list(dict.fromkeys(remarks))

    def __str__(self) -> str:
        rows = [["features", "matcher", "protocol", "noise", "WER", "errors", "words", "untested"]]
        for result in self.results:
            system, total = result.system, result.total
            noise = (result.noise or "clean") + ("" if result.snr is None else f" {result.snr:g} dB")
            wer = "-" if total.wer is None else f"{total.wer:.2%}"
            if (plain := result.unadapted) and plain.wer is not None:
                wer += f" adapted, {plain.wer:.2%} unadapted"
            counts = map(str, (total.errors, total.words, total.untested))
            rows.append([system.features, system.matcher, system.protocol, noise, wer, *counts])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*table, *self.remarks()])
