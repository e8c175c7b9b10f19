"""A run's results as one HTML file that needs nothing else and runs no script."""

from base64 import b64encode
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from recognizer.evaluation.description import describe
from recognizer.evaluation.figures.charts import Chart
from recognizer.evaluation.figures.points import NARROW, WIDE
from recognizer.evaluation.ranking import best_of
from speechlab.common.figures.serving import Figure
from speechlab.dashboards.downloads import paper
from speechlab.experiments.downloads import heard_errors
from speechlab.experiments.models import Run
from speechlab.experiments.models.results import results_of

STYLE_SHEETS = ("css/base.css", "css/components.css", "dashboards/figures.css", "dashboards/report.css")


def render_report(run: Run, *, audio: bool) -> str:
    results = results_of(run, condition=0)
    best = best_of(results)
    context = {
        "study": run.study,
        "run": run,
        "speakers": run.snapshots.count(),
        "styles": SafeString(
            "".join((settings.ASSETS / "static" / name).read_text("utf-8") for name in STYLE_SHEETS)
        ),
        "sections": [
            (section, [_inline(figure, section) for figure in section.figures])
            for section in paper.sections(run)
        ],
        "results": results,
        "audio": audio,
        "best": best and describe(best),
        "errors": heard_errors(best) if audio and best else [],
    }
    return render_to_string("dashboards/downloads/report.html", context)


def _inline(figure: Figure, section: paper.Section) -> dict[str, Any]:
    own = None if section.about and section.about.covers(figure.caption) else figure.caption
    heading = {"title": figure.title, "caption": own}
    if not isinstance(figure, Chart):
        return heading | {"table": figure.html(links=False)}
    wide, narrow = (
        f"data:image/svg+xml;base64,{b64encode(figure.draw(width=width, titled=False)).decode()}"
        for width in (WIDE, NARROW)
    )
    return heading | {"wide": wide, "narrow": narrow}
