"""A run's results section, as the pages give it, for a report."""

from speechlab.common.figures.serving import Figure, figures_in
from speechlab.dashboards import confusions, curves, leaderboard, speakers
from speechlab.dashboards.comparison import Comparison
from speechlab.dashboards.wording import counted
from speechlab.experiments import descriptions
from speechlab.experiments.models import Result, Run
from speechlab.experiments.ranking import rank, ranked
from speechlab.experiments.results import is_summed, results_of, speaker_names

MOST_MATRICES = 12
Section = tuple[str, list[str], list[Figure]]
"""A heading, sentences, and tables and charts."""


def sections(run: Run) -> list[Section]:
    """Of the first noise condition, but for the table that holds them all."""
    results = results_of(run, confusions=True, condition=0)
    rows = rank(run, results)
    if not (top := leaderboard.leader(rows)):
        return [("Results", ["Nothing was tested."], [])]
    tested = [row for row in ranked(rows) if row.wer]
    overview: list[Figure | None] = [leaderboard.grid_table(leaderboard.grid(rows)), leaderboard.chart(rows)]
    overview += [leaderboard.ranking(run, rows), *curves.sweeps(results), leaderboard.noise_table(run)]
    found = [
        ("Which method wins", [*leaderboard.verdict(rows), _basis(top.result)], list(figures_in(overview))),
        _speakers([row.result for row in tested], top.result),
    ]
    if is_summed(run) and (rival := next((row for row in tested if row is not top), None)):
        comparison = Comparison(rival.result, top.result)
        shown = [comparison.rates(), comparison.tests(), comparison.change()] if comparison.interval else []
        found.append(("The best against the runner-up", comparison.verdict(), list(figures_in(shown))))
    for row in tested[:MOST_MATRICES]:
        words, counts = confusions.of_words(row.result, row.result.tally), row.result.tally.to_dict()
        kinds = ", ".join(counted(counts[f"{k}s"], k) for k in ("substitution", "deletion", "insertion"))
        tables = [words.listing() if words.large else words.matrix(), words.pairs()]
        sentences = [f"{kinds} in {counted(row.result.words, 'word')}.", *row.result.notes]
        found.append((f"Confusions of {row.label}", sentences, list(figures_in(tables))))
    return found


def _basis(result: Result) -> str:
    noise = f" in {descriptions.condition_name(result)}" * bool(result.noise)
    return (
        f"Under {result.protocol}{noise} it tested {counted(result.tested, 'recording')}; "
        f"{result.untested:,} could not be tested, and curation had excluded {result.run.excluded:,}."
    )


def _speakers(results: list[Result], best: Result) -> Section:
    names = speaker_names(best.run)
    ids, who = speakers.hardest_first(best, names), speakers.who_spoke(best, names)
    shown = [
        speakers.sorted_chart(best, ids, names),
        speakers.breakdowns(best, speakers.groups(best.run, ids)),
        speakers.heat_table(results, best, ids, names),
        who and (who.listing() if who.large else who.matrix()),
    ]
    sentences = speakers.verdict(best, ids, names) + speakers.recognition_verdict(who)
    return "Speakers", sentences, list(figures_in(shown))
