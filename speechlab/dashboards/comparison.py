"""Whether one result beats another: the tests, and their verdict in a sentence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recognizer import statistics
from recognizer.evaluation.figures.charts import Bars, Chart, Lines, Point
from speechlab.common.figures.tables import Cell, Table, Value
from speechlab.dashboards import lookups
from speechlab.dashboards.confusions import Confusions
from speechlab.dashboards.speakers import MOST_BARS
from speechlab.dashboards.wording import counted, p_cell, p_text
from speechlab.experiments import descriptions
from speechlab.experiments.models import Result
from speechlab.experiments.pairing import Mistake, Pairing, pair
from speechlab.experiments.ranking import paired_p
from speechlab.experiments.results import per_speaker, results_of, speaker_names


@dataclass
class Comparison:
    """`first` is A and `second` is B. Differences are B's less A's."""

    first: Result
    second: Result

    def __post_init__(self) -> None:
        self.shared: Pairing = pair(self.first, self.second)
        self.words = np.array(list(self.shared.words.values()), dtype=np.int64)
        by_speaker = map(self.shared.errors, (0, 1))
        self.errors = np.array([[own[pk] for pk in self.shared.words] for own in by_speaker], dtype=np.int64)
        self.differences = self.errors[1] - self.errors[0]
        self.fixed: list[Mistake] = [m for m in self.shared.mistakes if m.errors[1] < m.errors[0]]
        self.broken: list[Mistake] = [m for m in self.shared.mistakes if m.errors[1] > m.errors[0]]

    @cached_property
    def names(self) -> list[str]:
        results = self.first, self.second
        runs = self.first.run_id != self.second.run_id
        return [
            name + f" in run {r.run_id}" * runs
            for name, r in zip(descriptions.labels(results), results, strict=True)
        ]

    @cached_property
    def interval(self) -> statistics.Interval | None:
        worse, better = (
            sum(abs(m.errors[1] - m.errors[0]) for m in own) for own in (self.broken, self.fixed)
        )
        return statistics.difference_interval(self.differences, self.words, worse, better)

    @cached_property
    def only_right(self) -> tuple[int, int]:
        """The recordings that only A, and only B, gets wholly right."""
        return sum(not m.errors[0] for m in self.broken), sum(not m.errors[1] for m in self.fixed)

    @cached_property
    def p(self) -> float:
        if len(self.words) > 1:
            return statistics.paired_test(self.differences)
        return statistics.mcnemar(*self.only_right)

    @cached_property
    def family(self) -> list[float]:
        """This p, then that of the better result against each other that could have been chosen.

        Against the best of a run these are the leaderboard's comparisons, so the two pages agree.
        """
        better = self.second if self.differences.sum() < 0 else self.first
        own, p_values = per_speaker(better), [self.p]
        chosen = {self.first.pk, self.second.pk}
        for result in {(r.run_id, r.condition): r for r in (self.first, self.second)}.values():
            for other in results_of(result.run, condition=result.condition, protocol=result.protocol):
                if other.pk not in chosen and np.array_equal((theirs := per_speaker(other))[:2], own[:2]):
                    p_values.append(paired_p(better, other, theirs[2] - own[2]))
        return p_values

    @cached_property
    def corrected(self) -> float:
        return statistics.holm(self.family)[0]

    @property
    def significant(self) -> bool:
        return self.corrected < statistics.ALPHA and bool(self.differences.sum())

    def verdict(self) -> list[str]:
        if not self.shared.recordings:
            return ["These two results share no tested recording, so they cannot be compared."]
        rates = (100 * self.errors.sum(axis=1) / self.words.sum()).tolist()
        (low, better), (high, worse) = sorted(zip(rates, self.names, strict=True))
        speakers = counted(len(self.words), "speaker")
        basis = f"on {counted(self.shared.recordings, 'shared recording')} from {speakers}"
        if low == high:
            return [f"{self.names[0]} and {self.names[1]} are level, at {low:.2f}% WER {basis}."]
        test = p_text(self.corrected)
        test += f" after Holm's correction for {len(self.family)} comparisons" * (len(self.family) > 1)
        figures = f"{low:.2f}% against {high:.2f}% WER {basis} ({test})"
        alone = len(self.words) == 1
        if self.significant:
            return [f"{better} is better than {worse}{' for this speaker' * alone}: {figures}."]
        sentences = [f"{better} makes fewer errors than {worse}, but that could be chance: {figures}."]
        if not alone and statistics.mcnemar(*self.only_right) * len(self.family) < statistics.ALPHA:
            sentences.append(f"It is clear for these {speakers}; to say so of others takes more speakers.")
        return sentences

    def tests(self) -> Table:
        fixed_and_broken = [m.errors[1] - m.errors[0] for m in self.shared.mistakes]
        p_matched = statistics.matched_pairs(fixed_and_broken)
        rows: list[list[Value | Cell]] = []
        if len(self.words) > 1:
            rows.append(["Paired t-test", counted(len(self.words), "speaker"), p_cell(self.p), None])
        basis = "{:,} right only in A, {:,} in B".format(*self.only_right)
        rows.append(["McNemar", basis, p_cell(statistics.mcnemar(*self.only_right)), None])
        basis = f"{counted(len(fixed_and_broken), 'recording')} with an error"
        rows.append(["Matched pairs", basis, p_cell(p_matched), None])
        rows[0][-1] = p_cell(self.corrected)
        return Table("tests", "Significance tests", ["Test", "Over", "p", "p after Holm"], rows)

    def rates(self) -> Table:
        found = [statistics.wer_interval(errors, self.words) for errors in self.errors] + [self.interval]
        names = f"A: {self.names[0]}", f"B: {self.names[1]}", "B less A"
        links = lookups.address("result", self.first), lookups.address("result", self.second), ""
        errors = [*self.errors.sum(axis=1).tolist(), int(self.differences.sum())]
        rows = [
            [Cell(name, link), n, Cell(100 * wer.value, style="total"), 100 * wer.low, 100 * wer.high]
            for name, link, n, wer in zip(names, links, errors, found, strict=True)
            if wer
        ]
        header = ["Result", "Errors", "WER %", "95% low", "95% high"]
        return Table("shared", "WER on the shared recordings", header, rows)

    def chart(self) -> Chart | None:
        if len(self.words) < 2:
            return None
        changes = sorted(zip((100 * self.differences / self.words).tolist(), self.shared.words, strict=True))
        gain, loss = int((self.differences < 0).sum()), int((self.differences > 0).sum())
        level, axis = len(changes) - gain - loss, "WER of B less that of A (points)"
        title = f"B is better for {counted(gain, 'speaker')}, worse for {loss:,} and level for {level:,}"
        if len(changes) <= MOST_BARS:
            names = speaker_names(self.second.run)
            return Bars("by-speaker", title, axis, [Point(names[pk], change) for change, pk in changes])
        curve = [Point(rank, change) for rank, (change, _) in enumerate(changes, start=1)]
        return Lines("by-speaker", title, "Speakers, by how much B helps them", axis, {"": curve})

    def change(self) -> Table | None:
        def link(said: str, heard: str | None) -> str:
            more = self.second if self.shared.change[said][heard or said] > 0 else self.first
            return lookups.with_query(pages[more.pk], said=said, heard=heard)

        pages = {result.pk: lookups.address("cell", result) for result in (self.first, self.second)}
        return Confusions(self.shared.change, self.first.run.study.labels, link).change()
