"""Where decisions are posted: by the workbench's script, which wants JSON, and by plain forms."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from recognizer.quantities import RATE
from recognizer.suspects.reasons import SPEAKER
from speechlab.corpus import publication
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Recording, Role, Study
from speechlab.curation import edits, sentences
from speechlab.curation.changes import Conflict, Refused
from speechlab.curation.models import Change
from speechlab.curation.selection import Selection
from speechlab.curation.views.lists import speaker_by_id, speaker_options
from speechlab.curation.views.workbench import present

Action = Change.Action
UNCHANGED = "That was already so. Nothing changed."


class EditForm(forms.Form):
    action = forms.ChoiceField(
        choices=[(name, name) for name in ("accept", "reject", "relabel", "crop", "uncrop")]
    )
    version = forms.IntegerField()
    prompted = forms.BooleanField(required=False)
    reason = forms.CharField(required=False)
    words = forms.CharField(required=False)
    start = forms.FloatField(required=False, min_value=0, max_value=1e6)
    end = forms.FloatField(required=False, min_value=0, max_value=1e6)


@require_POST
@study_view(Role.CURATOR)
def edit(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    recording = get_object_or_404(study.recordings, pk=pk)
    try:
        change = _decide(recording, request.user, EditForm(request.POST))
    except Refused as refusal:
        return _refuse(request, study, refusal)
    text = sentences.describe(change, before=change.edits.get().before) + "." if change else UNCHANGED
    if _wants_json(request):
        undo_url = reverse("curation:undo", args=[study.slug, change.pk]) if change else None
        return JsonResponse({"message": text, "undo": undo_url, "clip": present(study, pk)})
    report(request, text, change)
    return _back(request, study)


def _decide(recording: Recording, user: Any, form: EditForm) -> Change | None:
    if not form.is_valid():
        raise Refused(" ".join(f"{name.title()}: {errors[0]}" for name, errors in form.errors.items()))
    given = form.cleaned_data
    doubted = hasattr(recording, "suspicion") and recording.suspicion.by_recognition
    seen = {"version": given["version"], "prompted": given["prompted"] or doubted}
    match given["action"]:
        case "accept":
            return edits.accept(recording, user, **seen)
        case "reject":
            return edits.reject(recording, user, given["reason"], **seen)
        case "relabel":
            return edits.relabel(recording, user, given["words"].split(), **seen)
        case "uncrop":
            return edits.crop(recording, user, None, **seen)
    if given["start"] is None or given["end"] is None:
        raise Refused("Give the start and the end of the crop, in seconds.")
    start, end = round(given["start"] * RATE), round(given["end"] * RATE)
    if 0 < end - recording.length <= RATE // 1000:  # the duration, rounded to a millisecond
        end = recording.length
    return edits.crop(recording, user, (start, end), **seen)


@require_POST
@study_view(Role.CURATOR)
def undo(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    change = get_object_or_404(study.changes, pk=pk)
    refiles = change.action in (Action.MERGE, Action.MOVE)
    withheld = set(
        publication.withheld(study.recordings.accepted()).values_list("pk", flat=True) if refiles else ()
    )
    try:
        left = edits.undo(change, request.user)
    except Refused as refusal:
        return _refuse(request, study, refusal)
    text = f"Undone: {sentences.describe(change, change.edits.count())}."
    if left:
        text += f" {left:,} that {pluralize(left, 'was,were')} changed again since stayed as they are."
    if names := _now_publishable(study, withheld):
        listed = ", ".join(map(sentences.isolated, names))
        text += f" Takes of {listed} may now be released, by their own consent."
    if _wants_json(request):
        return JsonResponse({"message": text})
    messages.success(request, text)
    return _back(request, study)


def _now_publishable(study: Study, recording_ids: set[int]) -> list[str]:
    """Return the names of the speakers who have any of these recordings that may now leave."""
    chunks = map(publication.publishable, study.recordings.all().in_chunks(recording_ids))
    return sorted({name for rows in chunks for name in rows.values_list("speaker__name", flat=True)})


@study_view(Role.CURATOR)
def bulk(request: HttpRequest, study: Study) -> HttpResponse:
    selection = Selection(study, request.GET)
    chosen = selection.recordings().filter(state=Recording.State.READY, superseded=False).order_by()
    status = 200
    if request.method == "POST":
        try:
            change = _change_all(request, selection, chosen)
            text = sentences.describe(change, change.edits.count()) + "." if change else UNCHANGED
            report(request, text, change)
            return redirect(f"{reverse('curation:recordings', args=[study.slug])}?{selection.query}")
        except Refused as refusal:
            messages.error(request, str(refusal))
            status = _status(refusal)
    seen = edits.stamp(chosen)  # before the counts, so that it is never newer than they are
    counts = dict(chosen.values_list("status").annotate(Count("pk")))
    context = {
        "study": study,
        "selection": selection,
        "seen": seen,
        "counts": counts,
        "total": sum(counts.values()),
        "speaker": study.speakers.filter(pk=selection.chosen.get("speaker", 0)).first(),
        "speakers": chosen.values("speaker").distinct().count(),
        "speaker_options": speaker_options(study),
        "reasons": sentences.KINDS.values(),
    }
    return render(request, "curation/bulk.html", context, status=status)


def _change_all(request: HttpRequest, selection: Selection, chosen: QuerySet[Recording]) -> Change | None:
    study, action, seen = selection.study, request.POST.get("action", ""), request.POST.get("seen", "")
    prompted = selection.by_recognition
    if action != Action.MOVE:
        values = _bulk_values(study, action, request.POST)
        return edits.edit_many(study, chosen, request.user, action, values, seen=seen, prompted=prompted)
    if not (target := speaker_by_id(study, request.POST.get("to"))):
        raise Refused("Choose the speaker to whom these recordings belong.")
    prompted = prompted or chosen.filter(suspicion__kinds__contains=SPEAKER).exists()
    return edits.move_many(chosen, target, request.user, seen=seen, prompted=prompted)


def _bulk_values(study: Study, action: str, posted: Any) -> edits.Values:
    match action:
        case Action.ACCEPT:
            return edits.ACCEPTED
        case Action.REOPEN:
            return edits.UNREVIEWED
        case Action.REJECT:
            return edits.rejected(posted.get("reason", ""))
        case Action.RELABEL:
            return edits.labelled(study, posted.get("words", "").split())
    raise Refused("Choose what to do with these recordings.")


def report(request: HttpRequest, text: str, change: Change | None) -> None:
    """Say on the next page what was done, with a button that undoes it."""
    if change:
        button = '{} <button type="button" class="small" hx-post="{}" hx-headers="{}">Undo</button>'
        url = reverse("curation:undo", args=[change.study.slug, change.pk])
        text = format_html(button, text, url, json.dumps({"X-CSRFToken": get_token(request)}))
    messages.success(request, text)


def _wants_json(request: HttpRequest) -> bool:
    return request.headers.get("Accept") == "application/json"


def _status(refusal: Refused) -> int:
    return 409 if isinstance(refusal, Conflict) else 400


def _refuse(request: HttpRequest, study: Study, refusal: Refused) -> HttpResponse:
    if _wants_json(request):
        return JsonResponse({"message": str(refusal)}, status=_status(refusal))
    messages.error(request, f"Nothing changed. {refusal}")
    return _back(request, study)


def _back(request: HttpRequest, study: Study) -> HttpResponse:
    if "HX-Request" in request.headers:
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    wanted = request.POST.get("next", "")
    if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None):
        return HttpResponseRedirect(wanted)
    return redirect("curation:log", study.slug)
