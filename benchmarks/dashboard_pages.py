"""Every dashboard on a run of 1,000 speakers and 100,000 recordings, against a limit of 300 ms.

Charts are pictures that the browser asks for after the page, so they have rows of their own.
"""

import random
import sys
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from benchmarks.large_study import large_study, signed_in

# isort: split
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from benchmarks.harness import best_time, print_table
from speechlab.dashboards import lookups
from speechlab.dashboards.runs import questions
from speechlab.experiments import listening, recognisers
from speechlab.experiments.models import Run
from speechlab.experiments.results import speaker_names

LIMIT = 0.3


class Post(NamedTuple):
    address: str
    data: dict[str, Any]


def pages(run: Run) -> Iterator[tuple[str, str | Post]]:
    def at(name: str, *more: int) -> str:
        return reverse(f"dashboards:{name}", args=[run.study.slug, *more])

    worst, *_, best = run.results.order_by("-errors")
    matrix, cell = lookups.address("result", worst), lookups.address("cell", worst)
    compare = f"{at('compare')}?a={run.pk}.{worst.position}&b={run.pk}.{best.position}"
    yield "First page", "/"
    yield "Latest results", at("study")
    yield "Runs", at("runs")
    yield "Leaderboard", at("run", run.pk)
    yield "Speakers", at("speakers", run.pk)
    yield "One speaker", at("speaker", run.pk, worst.scores.values_list("speaker", flat=True)[0])
    yield "Confusion matrix", matrix
    yield "A cell", f"{cell}?said=3&heard=3&page=100"
    yield "Errors", f"{cell}?only=errors&page=50"
    yield "Compare", compare
    yield "How much data?", at("growth")
    yield "New run", at("new_run")
    for key, question in questions.QUESTIONS.items():
        yield f"New run: its size, {key}", Post(at("run_size"), questions.form_values(run.study, question))
    yield "Find out, for a stranger", Post(at("ask"), {"question": "stranger", "recipe": "recommended"})
    yield "Noise", reverse("lab:index", args=[run.study.slug])
    yield "Teaching", reverse("lab:teaching", args=[run.study.slug])
    yield "Test a saved recogniser", at("test_recogniser")
    yield "Use", reverse("recognisers:use", args=[run.study.slug])
    yield "Use this recogniser, of one speaker", lookups.address("offer", best)
    yield "Chart: leaderboard", f"{at('run', run.pk)}?figure=wer.svg"
    yield "Chart: speakers", f"{at('speakers', run.pk)}?figure=by-speaker.svg"
    yield "Chart: compare", f"{compare}&figure=by-speaker.svg"
    with transaction.atomic():
        test = listening.ask(run.study, "Listeners", takes=2000, listeners=10)
        yield "Listeners", at("listening_tests")
        yield "A listener's next take", Post(at("listen", test.pk), {})
        # As if the result were for strangers, and its recogniser had been fitted to every recording.
        run.results.filter(pk=best.pk).update(protocol_spec="loso")
        yield "Use this recogniser, of all speakers", lookups.address("offer", best)
        stored = recognisers.for_result(run.results.get(pk=best.pk))
        stored.path = "unread"
        stored.save()
        stored.recordings.set(run.study.recordings.values_list("pk", flat=True))
        yield "That recogniser's page", reverse("recognisers:recogniser", args=[run.study.slug, stored.pk])
        transaction.set_rollback(True)
    with transaction.atomic():
        # As if another protocol had left takes out, so that recordings must be matched one by one.
        run.results.filter(pk=worst.pk).update(protocol_spec="takes:3")
        worst.scores.update(tested=99)
        yield "Compare across protocols", compare
        run.results.filter(pk=best.pk).update(counts=best.counts | {"speaker_confusion": who_spoke(run)})
        yield "Speakers under pooled", f"{at('speakers', run.pk)}?result={best.position}"
        run.results.update(counts={})
        run.study.runs.update(status=Run.Status.RUNNING)
        yield "Leaderboard while it runs", at("run", run.pk)
        yield "Speakers while it runs", at("speakers", run.pk)
        transaction.set_rollback(True)


def who_spoke(run: Run) -> dict[str, Counter[str]]:
    """A speaker confusion matrix in which 30 of each speaker's 100 takes go to others."""
    names, chance = list(speaker_names(run).values()), random.Random(0)
    return {name: Counter([name] * 70 + chance.choices(names, k=30)) for name in names}


@transaction.atomic
def fetch(client: Client, request: str | Post) -> None:
    """Whatever the request stores is undone, so that each repeat does the same work."""
    response = client.post(*request) if isinstance(request, Post) else client.get(request)
    if response.status_code not in ((200, 302) if isinstance(request, Post) else (200,)):
        sys.exit(f"{request} answered {response.status_code}.")
    transaction.set_rollback(True)


def main() -> None:
    run, client, slow = large_study().runs.filter(status=Run.Status.DONE).earliest("pk"), signed_in(), []

    def rows() -> Iterator[list[str]]:
        for name, request in pages(run):
            load = partial(fetch, client, request)
            first, cpu, wall = (
                best_time(load, repeats=1),
                best_time(load),
                best_time(load, clock=time.perf_counter),
            )
            slow.extend([name] * (wall > LIMIT))
            with CaptureQueriesContext(connection) as queries:
                load()
            yield [name, *(f"{1000 * seconds:.0f}" for seconds in (wall, cpu, first)), str(len(queries))]

    print_table(["Page", "ms", "CPU ms", "CPU ms, first time", "Queries"], rows())
    if slow:
        sys.exit(f"Over {1000 * LIMIT:.0f} ms: {', '.join(slow)}.")


if __name__ == "__main__":
    main()
