"""A run's results section, for a report. It names only those speakers who agreed to release."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from recognizer.evaluation.comparison import Answer
from recognizer.evaluation.description import Description, describe, describe_together, labels
from recognizer.evaluation.ranking import rank
from recognizer.evaluation.wording import counted
from speechlab.common.figures.serving import Figure, figures_in
from speechlab.dashboards.compare import figures as comparison
from speechlab.dashboards.lab.noise_figures import noise_table
from speechlab.dashboards.leaderboard import boards as leaderboard
from speechlab.dashboards.result import confusions
from speechlab.dashboards.speakers import figures as speakers
from speechlab.dashboards.sweeps import curves
from speechlab.experiments.models import Result, Run
from speechlab.experiments.models.results import results_of
from speechlab.experiments.results import speaker_names

MOST_MATRICES = 12


@dataclass(frozen=True)
class Section:
    heading: str
    about: Description | None
    """What its figures were measured on, unless one has a caption of its own."""
    sentences: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    answers: Sequence[Answer] = ()


def sections(run: Run) -> list[Section]:
    """Report on the first noise condition, and give one table of all the conditions."""
    results = results_of(run, confusions=True, condition=0)
    ranking, names = rank(results, under_way=run.active), speaker_names(run, public=True)
    if not ranking.leader:
        return [Section("Results", None, ["Nothing was tested."])]
    found: list[Section] = []
    for board in (board for board in leaderboard.boards(ranking) if board.ranked):
        heading = "Which method wins" if len(ranking.groups) == 1 else f"Which wins in group {len(found) + 1}"
        basis = [_basis(board.standings[0].result)]
        found.append(Section(heading, board.about, basis, _shown(board.table, board.chart), board.answers))
    everything = _shown(
        leaderboard.ranking_table(ranking), curves.sweeps(results), noise_table(results_of(run))
    )
    found.append(Section("Every result", describe_together(results), figures=everything))
    tested = [standing.result for group in ranking.groups for standing in group]
    found.append(_speakers(tested, names))
    best, *others = (standing.result for standing in ranking.groups[0])
    for runner_up in others[:1]:
        compared = comparison.compare(runner_up, best)
        about = comparison.about(compared)
        shown = comparison.figures(compared, runner_up, best, names)
        found.append(Section("The best against the runner-up", about, (), shown, compared.answers()))
    return found + list(map(_confusions, tested[:MOST_MATRICES], labels(tested)))


def _shown(*figures: Any) -> list[Figure]:
    return list(figures_in(figures))


def _basis(result: Result) -> str:
    return (
        f"The run tested {counted(result.tested, 'recording')} in this way; {result.untested:,} could not be "
        f"tested, and curation had excluded {result.run.excluded:,}."
    )


def _speakers(results: list[Result], names: dict[int, str]) -> Section:
    best = results[0]
    ids, who = speakers.hardest_first(best, names), speakers.who_spoke(best, names)
    shown = _shown(
        speakers.chart(best, names),
        speakers.breakdowns(best, speakers.groups(best.run, ids)),
        speakers.heat_table(results, best, ids, names),
        who and who.readable(),
    )
    sentences = speakers.verdict(best, ids, names) + speakers.recognition_verdict(who)
    return Section("Speakers", describe(best), sentences, shown)


def _confusions(result: Result, label: str) -> Section:
    words, counts = confusions.of_words(result, result.total), result.total.to_dict()
    kinds = ", ".join(counted(counts[f"{kind}s"], kind) for kind in ("substitution", "deletion", "insertion"))
    sentences = [f"{kinds} in {counted(result.words, 'word')}.", *result.notes]
    return Section(
        f"Confusions of {label}", describe(result), sentences, _shown(words.readable(), words.pairs())
    )
