"""The results of an evaluation, as objects, JSON, a table and sclite transcripts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from recognizer.data.scoring import Prediction, Tally
from recognizer.evaluation.runner import STRING
from recognizer.quantities import Decibels, Seconds
from recognizer.systems.chain import System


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

    @cached_property
    def total(self) -> Tally:
        return Tally.total(self.speakers.values())

    @property
    def wer(self) -> float | None:
        return self.total.wer

    def to_dict(self) -> dict[str, Any]:
        summary: dict[str, Any] = (
            asdict(self.system) | {"noise": self.noise, "snr": self.snr} | self.total.to_dict()
        )
        named = summary.pop("speaker_confusion")
        if self.system.rules.scores_speaker and named:
            right = sum(row.get(speaker, 0) for speaker, row in named.items())
            total = sum(sum(row.values()) for row in named.values())
            summary |= {"speaker_accuracy": right / total, "speaker_confusion": named}
        return summary | {
            "speakers": {name: tally.headline() for name, tally in sorted(self.speakers.items())},
            "speaker_normalised": self.system.chain.uses_speaker,
            "notes": self.notes,
            "facts": self.facts,
        }

    def trn(self, side: str) -> Iterator[str]:
        """The lines of sclite's transcript of `reference` or `words`, for the tested recordings."""
        for line_id, prediction in trn_ids(self.predictions):
            if not prediction.untested:
                words = " ".join(_TRN_SYNTAX.sub("_", word) for word in getattr(prediction, side))
                yield f"{words} ({line_id})\n"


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

    def to_dict(self) -> dict[str, Any]:
        return {"results": [result.to_dict() for result in self.results]}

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

    def __str__(self) -> str:
        rows = [["features", "matcher", "protocol", "noise", "WER", "errors", "words", "untested"]]
        remarks: dict[str, None] = {}
        for result in self.results:
            system, total = result.system, result.total
            noise = (result.noise or "clean") + ("" if result.snr is None else f" {result.snr:g} dB")
            wer = "-" if total.wer is None else f"{total.wer:.2%}"
            counts = map(str, (total.errors, total.words, total.untested))
            rows.append([system.features, system.matcher, system.protocol, noise, wer, *counts])
            remarks |= {f"{system.features} with {system.matcher}: {note}": None for note in result.notes}
            remarks |= {f"{n} untested: {why}.": None for why, n in total.untested_reasons.items()}
            if not total.words and STRING not in total.untested_reasons:
                remarks[f"Nothing was tested: {system.protocol} needs {system.rules.needs}."] = None
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*table, *remarks])
