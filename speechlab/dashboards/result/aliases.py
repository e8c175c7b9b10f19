"""One click that makes an unknown word an alias."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from recognizer.errors import CorpusError
from recognizer.evaluation.provenance import OUTSIDE
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.dashboards import lookups
from speechlab.experiments.aliases import alias_and_score_again


@study_view(Role.OWNER)
@require_POST
def add_alias(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    result = lookups.result_of(study, pk, position)
    heard, label = request.POST.get("heard", ""), request.POST.get("label", "")
    if not any(heard in row for row in result.total.confusion.values()) or result.origin is not OUTSIDE:
        raise Http404("No transcript of this result has that word.")
    try:
        run = alias_and_score_again(result, heard, label, request.user)
    except CorpusError as error:
        messages.error(request, f"{error} Nothing was changed.")
        return redirect("dashboards:result", study.slug, pk, position)
    messages.success(request, f"“{heard}” is now an alias of “{label}”. The earlier result stays under Runs.")
    return redirect("dashboards:result", study.slug, run.pk, 0)
