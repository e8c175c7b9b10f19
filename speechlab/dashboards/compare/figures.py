"""The tables of a comparison between two results."""

from collections.abc import Mapping
from dataclasses import replace

from recognizer import statistics
from recognizer.evaluation.comparison import OTHER_PEOPLE, THESE_SPEAKERS, Comparison
from recognizer.evaluation.description import Description, describe_together, labels
from recognizer.evaluation.wording import counted
from speechlab.common.figures.serving import Figure, figures_in
from speechlab.common.figures.tables import Cell, Table, Value, p_cell
from speechlab.dashboards import lookups
from speechlab.dashboards.result.confusions import Confusions
from speechlab.experiments.models import Result


def compare(first: Result, second: Result) -> Comparison:
    return Comparison(first, second, labels([first, second]))


def figures(comparison: Comparison, first: Result, second: Result, names: Mapping[int, str]) -> list[Figure]:
    if not comparison.shared.recordings:
        return []
    rates, change = _rates(comparison, first, second), _change(comparison, first, second)
    return list(figures_in([rates, tests(comparison), comparison.chart(names), change]))


def about(comparison: Comparison) -> Description:
    """Say which results A and B stand for, and what they have in common."""
    a, b = comparison.names
    return replace(describe_together(comparison.results), system=f"A: {a}; B: {b}")


def tests(comparison: Comparison) -> Table:
    """List the tests on which the two answers rest, then two that papers often give."""
    raw, evidence = comparison.family[0], comparison.evidence
    changed = f"{len(comparison.fixed):,} fixed, {len(comparison.broken):,} broken"
    rows: list[list[Value | Cell]] = [
        ["Sign test", THESE_SPEAKERS, changed, p_cell(raw.these_speakers), p_cell(evidence.these_speakers)]
    ]
    if len(comparison.words) > 1:
        over, p = counted(len(comparison.words), "speaker"), statistics.paired_test(comparison.differences)
        rows.append(["Paired t-test", OTHER_PEOPLE, over, p_cell(p), p_cell(evidence.other_people)])
    over, p = (
        "{:,} right only in A, {:,} in B".format(*comparison.only_right),
        statistics.mcnemar(*comparison.only_right),
    )
    rows.append(["McNemar", THESE_SPEAKERS, over, p_cell(p), None])
    differences = [m.errors[1] - m.errors[0] for m in comparison.shared.mistakes]
    over = f"{counted(len(differences), 'recording')} with an error"
    rows.append(["Matched pairs", THESE_SPEAKERS, over, p_cell(statistics.matched_pairs(differences)), None])
    title = "Significance tests"
    if len(comparison.family) > 1:
        title += f", with Holm's correction for {len(comparison.family)} comparisons"
    return Table("tests", title, ["Test", "Question", "Over", "p", "p of the answer"], rows)


def _rates(comparison: Comparison, first: Result, second: Result) -> Table:
    found = [statistics.wer_interval(errors, comparison.words) for errors in comparison.errors]
    names = f"A: {comparison.names[0]}", f"B: {comparison.names[1]}", "B less A"
    links = lookups.address("result", first), lookups.address("result", second), ""
    errors = [*comparison.errors.sum(axis=1).tolist(), int(comparison.differences.sum())]
    rows: list[list[Value | Cell]] = [
        [Cell(name, link), n, Cell(100 * wer.value, style="total"), 100 * wer.low, 100 * wer.high]
        for name, link, n, wer in zip(names, links, errors, [*found, comparison.interval], strict=True)
        if wer
    ]
    for side, result in (("A", first), ("B", second)):
        if (plain := result.unadapted) and plain not in (first, second) and (wer := plain.interval):
            name = Cell(f"{side} unadapted, on all that it tested", lookups.address("result", plain))
            rows.append([name, plain.errors, 100 * wer.value, 100 * wer.low, 100 * wer.high])
    header = ["Result", "Errors", "WER %", "95% low", "95% high"]
    return Table("shared", "WER on the shared recordings", header, rows)


def _change(comparison: Comparison, first: Result, second: Result) -> Table | None:
    change, pages = comparison.shared.change, [lookups.address("cell", result) for result in (first, second)]

    def link(said: str, heard: str | None) -> str:
        """Lead to the result that has more recordings in the cell."""
        return lookups.with_query(pages[change[said][heard or said] > 0], said=said, heard=heard)

    return Confusions(change, first.run.study.labels, link=link).change()
