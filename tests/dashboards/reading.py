"""What the pages call the staged systems, and ways to read the pages and their files."""

import html
import re
from urllib.parse import urljoin

from speechlab.experiments import runs
from speechlab.experiments.models import Run, Score

MFCC = "Mel cepstra × time warping"
PLP = "Perceptual linear prediction × time warping"
LPCC = "Linear-prediction cepstra × time warping"


def file_name(response):
    return re.search(r'filename="([^"]+)"', response["Content-Disposition"])[1]


def addresses(client, page, pattern=""):
    """The addresses on this site that a page links to, once each."""
    found = re.findall(r'<a [^>]*href="([/?][^"#]*)', client.get(page).text)
    return sorted({urljoin(page, html.unescape(link)) for link in found if re.search(pattern, link)})


def cancelled_early(run, position, speakers):
    """The run as if it had been cancelled when one result had finished only these speakers."""
    Run.objects.filter(pk=run.pk).update(status=Run.Status.RUNNING)
    missing = run.results.get(position=position).scores.exclude(name__in=speakers)
    units = list(missing.values_list("unit", flat=True))
    run.study.units.filter(pk__in=units).update(finished=None)
    Score.objects.filter(unit__in=units).delete()
    runs.cancel(run)
    return Run.objects.get(pk=run.pk)
