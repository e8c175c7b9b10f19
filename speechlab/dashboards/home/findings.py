"""The latest answer to each question, and the next thing to try on it."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import QuerySet

from recognizer.evaluation.ranking import best_of
from speechlab.dashboards.runs import questions
from speechlab.dashboards.runs.questions import RECIPES, Question
from speechlab.experiments.models import Result, Run


@dataclass(frozen=True)
class Finding:
    question: Question
    result: Result | None = None
    """The best system of the run that answers it; in noise, under the condition that it finds hardest."""
    clean: Result | None = None
    """In noise, the same system on clean speech."""

    @property
    def tried(self) -> int:
        return questions.recipes_tried(self.result.run) if self.result else 0

    @property
    def is_stale(self) -> bool:
        """Whether the next step is to repeat its recipe on newer recordings."""
        return bool(self.result and self.tried and self.result.run.out_of_date)

    @property
    def next_recipe(self) -> str | None:
        """The recipe to run next, or None if the last has answered for the recordings as they are."""
        place = self.tried - 1 if self.is_stale else self.tried
        return RECIPES[place] if place < len(RECIPES) else None


def latest(finished: QuerySet[Run], grid: Run) -> list[Finding]:
    """Answer each question from the finished runs.

    A run of the recipes outranks anyone's experiment. Then newer recordings count, and then the later recipe.
    The automatic `grid` answers for these people and for the method until a recipe has.
    """
    answering = defaultdict(list)
    for run in finished.defer("planned_systems", "versions"):
        answering[questions.answered_by(run)].append(run)

    def merit(run: Run) -> tuple[bool, bool, int, int, int]:
        tried = questions.recipes_tried(run)
        return bool(tried), run == grid, run.revision or 0, tried, run.pk

    if grid.automatic and grid in answering[questions.METHOD]:
        answering[questions.PEOPLE].append(grid)
    return [
        finding_of(question, max(answering[question], key=merit))
        if answering[question]
        else Finding(question)
        for question in questions.QUESTIONS.values()
    ]


def finding_of(question: Question, run: Run) -> Finding:
    results = list(run.results.filter(asked=True, words__gt=0).brief())
    if question is not questions.NOISE:
        return Finding(question, best_of(results))
    by_system = defaultdict(list)
    for result in results:
        by_system[result.row].append(result)
    best = min(by_system.values(), key=lambda own: sum(r.errors / r.words for r in own), default=[])
    worst = max((r for r in best if r.noise), key=lambda r: r.errors / r.words, default=None)
    return Finding(question, worst, next((r for r in best if not r.noise), None))
