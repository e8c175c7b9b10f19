"""A run's results as one HTML file that needs nothing else and runs no script."""

from base64 import b64encode
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from speechlab.common.figures.charts import NARROW, WIDE, Chart
from speechlab.common.figures.serving import Exhibit
from speechlab.dashboards import lookups, paper
from speechlab.experiments.downloads import heard_errors
from speechlab.experiments.models import Run

STYLE_SHEETS = ("css/base.css", "css/components.css", "dashboards/exhibits.css", "dashboards/report.css")


def render_report(run: Run, *, audio: bool) -> str:
    best = lookups.best_of(lookups.results_of(run, condition=0))
    context = {
        "study": run.study,
        "run": run,
        "speakers": run.snapshots.count(),
        "styles": SafeString(
            "".join((settings.ASSETS / "static" / name).read_text("utf-8") for name in STYLE_SHEETS)
        ),
        "sections": [
            (heading, sentences, list(map(_inline, exhibits)))
            for heading, sentences, exhibits in paper.sections(run)
        ],
        "audio": audio,
        "best": best,
        "errors": heard_errors(best) if audio and best else [],
    }
    return render_to_string("dashboards/downloads/report.html", context)


def _inline(exhibit: Exhibit) -> dict[str, Any]:
    from speechlab.common.figures.drawing import draw

    if not isinstance(exhibit, Chart):
        return {"title": exhibit.title, "table": exhibit.html(links=False)}
    wide, narrow = (
        f"data:image/svg+xml;base64,{b64encode(draw(exhibit, width=width)).decode()}"
        for width in (WIDE, NARROW)
    )
    return {"title": exhibit.title, "wide": wide, "narrow": narrow}
