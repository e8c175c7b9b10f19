"""A run's results as one HTML file that needs nothing else and runs no script."""

from base64 import b64encode
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from recognizer.evaluation.figures.charts import NARROW, WIDE, Chart
from speechlab.common.figures.serving import Figure
from speechlab.dashboards import paper
from speechlab.experiments.downloads import heard_errors
from speechlab.experiments.models import Run
from speechlab.experiments.results import best_of, results_of

STYLE_SHEETS = ("css/base.css", "css/components.css", "dashboards/figures.css", "dashboards/report.css")


def render_report(run: Run, *, audio: bool) -> str:
    best = best_of(results_of(run, condition=0))
    context = {
        "study": run.study,
        "run": run,
        "speakers": run.snapshots.count(),
        "styles": SafeString(
            "".join((settings.ASSETS / "static" / name).read_text("utf-8") for name in STYLE_SHEETS)
        ),
        "sections": [
            (heading, sentences, list(map(_inline, figures)))
            for heading, sentences, figures in paper.sections(run)
        ],
        "audio": audio,
        "best": best,
        "errors": heard_errors(best) if audio and best else [],
    }
    return render_to_string("dashboards/downloads/report.html", context)


def _inline(figure: Figure) -> dict[str, Any]:
    from recognizer.evaluation.figures.drawing import draw

    if not isinstance(figure, Chart):
        return {"title": figure.title, "table": figure.html(links=False)}
    wide, narrow = (
        f"data:image/svg+xml;base64,{b64encode(draw(figure, width=width)).decode()}"
        for width in (WIDE, NARROW)
    )
    return {"title": figure.title, "wide": wide, "narrow": narrow}
