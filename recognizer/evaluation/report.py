"""The results of an evaluation, for programs, terminals and notebooks."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from recognizer.data.recording import AudioSource, Recording
from recognizer.data.scoring import Tally
from recognizer.errors import RecognizerError
from recognizer.evaluation.comparison import Comparison
from recognizer.evaluation.figures import notebook
from recognizer.evaluation.figures.charts import Caption, Chart
from recognizer.evaluation.figures.confusions import ConfusionMatrix
from recognizer.evaluation.figures.speakers import wer_by_speaker
from recognizer.evaluation.folds import STRING
from recognizer.evaluation.noise_scores import mean_over_noises
from recognizer.evaluation.planning import Plan
from recognizer.evaluation.provenance import Acoustics
from recognizer.evaluation.result import Result
from recognizer.evaluation.settings import Setup
from recognizer.quantities import Words
from recognizer.statistics import Interval, wer_interval
from recognizer.systems.workspace import Workspace

if TYPE_CHECKING:
    from recognizer.evaluation.explanation import Explanation


@dataclass(repr=False)
class Report:
    """The results of `evaluate`, one for each system and condition.

    Example:
        >>> import recognizer
        >>> report = recognizer.evaluate("speechlab/sample", "mfcc", "dtw", protocol="loso")
        >>> [row["speaker"] for row in report.rows(by_speaker=True)]
        ['synth-a', 'synth-b', 'synth-c', 'synth-d']
    """

    results: Sequence[Result]
    _plan: Plan | None = None
    _source: AudioSource | None = None

    @classmethod
    def of(
        cls,
        results: Sequence[Result],
        asked: Collection[Setup],
        plan: Plan | None = None,
        source: AudioSource | None = None,
    ) -> Self:
        """Return the report on the systems asked for. Any other result is the counterpart of one."""
        by_acoustics: defaultdict[Acoustics, list[Result]] = defaultdict(list)
        by_setup: defaultdict[Setup, list[Result]] = defaultdict(list)
        by_cell: dict[object, Result] = {(*result.setup, result.acoustics): result for result in results}
        for position, result in enumerate(results):
            system, protocol = result.setup
            result.position = position
            result.unadapted = by_cell.get((system.unadapted(), protocol, result.acoustics))
            result.siblings, result.across_conditions = by_acoustics[result.acoustics], by_setup[result.setup]
            by_acoustics[result.acoustics].append(result)
            by_setup[result.setup].append(result)
        return cls([result for result in results if result.setup in asked], plan, source)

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
            raise RecognizerError("only a report whose systems `evaluate` fitted can explain a prediction")
        chosen = self._chosen(result)
        wanted = recording if isinstance(recording, str) else recording.id
        noise = chosen.acoustics.noise, chosen.acoustics.snr
        [condition] = (c for c in self._plan.conditions.tests if (c.noise, c.snr) == noise)
        for unit in (unit for unit in self._plan.units if unit.setup == chosen.setup):
            if any(r.id == wanted for speaker in unit.tested for r in speaker.recordings):
                return explain(unit, condition, wanted, Workspace(self._source), against=against)
        raise RecognizerError(f"the corpus has no recording {wanted!r}")

    def compare(self, first: int | Result = 0, second: int | Result = 1) -> Comparison:
        """Say whether one result beats another, on these speakers and for other people.

        Across protocols or noises it compares those conditions, and names no better system.

        Args:
            first: One of `results`, its position, or a result of another report on the same corpus.
            second: Likewise.
        """
        a, b = self._chosen(first), self._chosen(second)
        return Comparison(a, b, ["A", "B"] if str(a) == str(b) else [str(a), str(b)])

    def confusion_matrix(self, result: int | Result = 0, *, speaker: str | None = None) -> Chart:
        """Return the picture of what was said against what was recognised.

        Args:
            result: One of `results`, or its position.
            speaker: One speaker's name, in place of everyone.
        """
        chosen = self._chosen(result)
        if speaker is not None and speaker not in chosen.speakers:
            raise RecognizerError(
                f"there is no speaker {speaker!r}; choose from {', '.join(chosen.speakers)}"
            )
        tally = chosen.total if speaker is None else chosen.speakers[speaker]
        return _captioned(ConfusionMatrix(tally.confusion).picture(), chosen, speaker)

    def wer_by_speaker(self, result: int | Result = 0) -> Chart:
        """Return the chart of each speaker's WER, hardest first.

        Args:
            result: One of `results`, or its position.
        """
        chosen = self._chosen(result)
        counts = ((name, tally.words, tally.errors) for name, tally in chosen.speakers.items())
        return _captioned(wer_by_speaker(counts), chosen)

    def _chosen(self, result: int | Result) -> Result:
        if isinstance(result, Result):
            return result
        if not -len(self.results) <= result < len(self.results):
            raise RecognizerError(
                f"there is no result {result}; they count from 0 to {len(self.results) - 1}"
            )
        return self.results[result]

    def rows(self, *, by_speaker: bool = False) -> list[dict[str, Any]]:
        """Return a flat row for each result, as `pandas.DataFrame` takes them. Rates are from 0 to 1.

        Args:
            by_speaker: Give a row for each speaker of each result.
        """
        if not by_speaker:
            return [_row(result, None) for result in self.results]
        return [_row(result, speaker) for result in self.results for speaker in result.speakers]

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
            if features in (None, r.setup_fields()["features"])
            and matcher in (None, r.setup_fields()["matcher"])
        ]
        if len({(result.system, result.protocol) for result in own}) != 1:
            systems = ", ".join(dict.fromkeys(map(str, self.results)))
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
            name = system.preset if system and system.preset and system.fuses else result
            remarks += [f"{name}: {note}" for note in result.notes]
            if result.details:
                under = f", {result.acoustics}" if len(result.across_conditions) > 1 else ""
                remarks.append(f"{name}{under}: {result.details}")
            remarks += [f"{count} untested: {why}." for why, count in total.untested_reasons.items()]
            if result.protocol and not total.words and STRING not in total.untested_reasons:
                remarks.append(f"Nothing was tested: {result.protocol} needs {result.protocol.needs}.")
        return list(dict.fromkeys(remarks))

    def _table(self) -> list[list[str]]:
        rows = [["features", "matcher", "protocol", "noise", "WER", "errors", "words", "untested"]]
        for result in self.results:
            system, total = result.system, result.total
            wer = "-" if total.wer is None else f"{total.wer:.2%}"
            if (plain := result.unadapted) and plain.wer is not None:
                wer += f" adapted, {plain.wer:.2%} unadapted"
            fields = result.setup_fields()
            fused = system and system.preset and system.fuses
            parts = (fields["recipe"], "fused") if fused else (fields["features"], fields["matcher"])
            counts = map(str, (total.errors, total.words, total.untested))
            rows.append([*parts, fields["protocol"], str(result.acoustics), wer, *counts])
        return rows

    def __repr__(self) -> str:
        rows = self._table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*table, *self.remarks()])

    def _repr_html_(self) -> str:
        return notebook.table(self._table()) + notebook.paragraphs(self.remarks())


def _row(result: Result, speaker: str | None) -> dict[str, Any]:
    def part(of: Result) -> dict[str, Tally]:
        return of.speakers if speaker is None else {speaker: of.speakers[speaker]}

    fields, tallies = result.setup_fields(), [tally for tally in part(result).values() if tally.words]
    total = Tally.total(part(result).values())
    interval = wer_interval([tally.errors for tally in tallies], [tally.words for tally in tallies])
    return {
        **{name: fields[name] for name in ("recipe", "features", "matcher", "protocol")},
        "noise": result.acoustics.noise,
        "snr": result.acoustics.snr,
        **({} if speaker is None else {"speaker": speaker}),
        **total.headline(),
        "low": interval and interval.low,
        "high": interval and interval.high,
        "untested": total.untested,
        "adapted": result.adapted,
        "unadapted_wer": result.unadapted and Tally.total(part(result.unadapted).values()).wer,
    }


def _captioned(chart: Chart | None, result: Result, speaker: str | None = None) -> Chart:
    if not chart:
        raise RecognizerError(f"there is nothing to draw for {result}: it tested nothing, or has no error")
    fields = result.setup_fields()
    traits = [
        fields["recipe"] or str(result),
        fields["protocol"],
        str(result.acoustics),
        result.adapted and "adapted",
        speaker,
    ]
    return replace(chart, caption=Caption("; ".join(trait for trait in traits if trait)))
