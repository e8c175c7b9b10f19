from datetime import timedelta

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.db.models import Count, Min, Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from recognizer.registry import PLUGINS
from speechlab.corpus.access import administrator
from speechlab.jobs import execution
from speechlab.jobs.models import Heartbeat, Job, Queue
from speechlab.jobs.supervisor import HEARTBEAT_SECONDS

SILENCE = timedelta(seconds=6 * HEARTBEAT_SECONDS)
FAILURES_SHOWN = 100


@login_not_required
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """200 while uploads can be stored. Without workers they only wait, so that is reported, not failed."""
    try:
        workers = Heartbeat.objects.filter(seen__gt=timezone.now() - SILENCE).exists()
    except Error:
        return JsonResponse({"database": False, "workers": None}, status=503)
    return JsonResponse({"database": True, "workers": workers})


def status(request: HttpRequest) -> HttpResponse:
    administrator(request.user, "see the workers")
    now = timezone.now()
    waiting = Q(state=Job.State.QUEUED, due__lte=now)
    queues = {
        queue: Job.objects.filter(queue=queue, state__in=Job.UNFINISHED).aggregate(
            waiting=Count("pk", filter=waiting),
            running=Count("pk", filter=Q(state=Job.State.RUNNING)),
            oldest=Min("due", filter=waiting),
        )
        for queue in Queue.values
    }
    # A persistent job never fails, but one that is past its attempts needs attention as much.
    spent = Q(faults__gte=execution.MAX_FAULTS) | Q(claims__gte=execution.MAX_CLAIMS)
    failed = Job.objects.filter(Q(state=Job.State.FAILED) | Q(spent, state=Job.State.QUEUED)).order_by("-pk")
    workers = [
        (beat, int((now - beat.seen).total_seconds()), now - beat.seen < SILENCE)
        for beat in Heartbeat.objects.order_by("name")
    ]
    context = {
        "queues": queues,
        "plugins": PLUGINS.load(),
        "workers": workers,
        "alive": any(alive for *_, alive in workers),
        "failures": failed.count(),
        "failed": failed[:FAILURES_SHOWN],
    }
    return render(request, "operations/status.html", context)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    administrator(request.user, "retry a job")
    if execution.retry(Job.objects.filter(pk=pk)):
        messages.success(request, f"Job {pk} is in the queue again.")
    return redirect("operations:status")
