"""What breaks a system? One run under every condition, and its chart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from recognizer.errors import RecognizerError
from recognizer.evaluation.description import in_common
from recognizer.evaluation.figures.charts import Bars
from recognizer.evaluation.figures.points import Point
from recognizer.systems.conditions import DISTORTIONS, OF_VOICES
from speechlab.common.figures.tables import Cell, Table, Value, percent
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.corpus.source import noise_names
from speechlab.dashboards import lookups
from speechlab.experiments import reproducing, runs
from speechlab.experiments.models import Result, Run

SNR = 10
MOST_CONDITIONS = 16


@require_POST
@study_view(Role.STUDENT)
def start(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    """Test a result's system under each condition, or show the same run if it is under way."""
    result = lookups.result_of(study, pk, position)
    run, names = result.run.listed, noise_names(study)[:MOST_CONDITIONS]
    chosen: dict[str, Any] = {"speaker_ids": run.speaker_ids, "release": run.release}
    if run.snapshots.filter(size__gt=1).count() < 2:
        names = [name for name in names if name not in OF_VOICES]
    try:
        reproducing.require_repeatable(run)
        settings = replace(result.own_settings, noise=tuple(names), snr=(None, SNR))
        title = f"{result.title[:150]} under every condition"
        alike = study.runs.filter(title=title, status__in=Run.ACTIVE, uncurated_of=None, **chosen)
        started = next((other for other in alike if other.settings == settings), None)
        started = started or runs.start(study, settings, author=request.user, title=title, **chosen)
    except RecognizerError as error:
        messages.error(request, f"It cannot be tested under every condition: {error}.")
        return redirect(lookups.address("result", result))
    return redirect("lab:run", study.slug, started.pk)


def findings(results: Sequence[Result]) -> dict[str, Any]:
    """Return the sentence, chart and table of one system's results, if any of them is of a distortion."""
    tested = [(result, result.interval) for result in results if result.interval]
    if not any(result.noise in DISTORTIONS and result.snr is None for result, _ in tested):
        return {}
    tested.sort(key=lambda pair: (bool(pair[0].noise), -pair[1].value))
    about = in_common([result for result, _ in tested])
    points = [Point.percent(str(result.acoustics), wer) for result, wer in tested]
    adapted = any(result.unadapted for result, _ in tested)
    rows: list[list[Value | Cell]] = [
        [
            Cell(result.acoustics.title, lookups.address("result", result)),
            Cell(percent(wer.value), style="total"),
            *(percent(wer.low), percent(wer.high)),
            *([percent(result.unadapted.wer)] if result.unadapted else []),
        ]
        for result, wer in tested
    ]
    header = ["Condition", "WER %", "95% low", "95% high", *(["Unadapted %"] if adapted else [])]
    return {
        "about": about,
        "breaks": _verdict([result for result, _ in tested]),
        "breaks_figures": [
            Bars("breaks", "WER under each condition, with 95% intervals", "WER (%)", points),
            Table("each-condition", "Each condition", header, rows),
        ],
    }


def _verdict(results: Sequence[Result]) -> str:
    """Describe results that have the clean one first, if there is one, and then the worst."""
    clean, worst = results[0], next(result for result in results if result.noise)
    if clean is not worst and worst.errors <= clean.errors:
        return f"No condition raises its word error rate (WER) above the {clean.wer:.2%} of clean speech."
    against = "" if clean is worst else f", against {clean.wer:.2%} in clean speech"
    where = worst.acoustics.title if worst.snr is None else f"in {worst.acoustics.title}"
    return f"It does worst {where}, with a word error rate (WER) of {worst.wer:.2%}{against}."
