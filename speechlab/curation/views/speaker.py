"""One speaker: their sittings, their consent, asking for words again, renaming, merging and erasing."""

from django.contrib import messages
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from recognizer.data.speaker_names import speaker_key
from speechlab.corpus import admission, consent, erasure, events, word_requests
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Sitting, Speaker, Study
from speechlab.curation import sentences, speakers
from speechlab.curation.changes import Refused
from speechlab.curation.views.coverage import count_takes, target_of
from speechlab.curation.views.editing import UNCHANGED, report
from speechlab.curation.views.lists import speaker_by_id, speaker_options

ANSWERS_SHOWN = 10


def _unmerged(study: Study, pk: object) -> Speaker:
    if not (found := speaker_by_id(study, pk)):
        raise Http404("There is no such speaker.")
    return found


@study_view()
def speaker(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    person = get_object_or_404(study.speakers, pk=pk)
    if person.merged_into_id:
        return redirect("curation:speaker", study.slug, person.merged_into_id)
    has, target = count_takes(person.recordings.accepted())[pk], target_of(study)
    asked = word_requests.open_requests([pk]).get(pk, {})
    words = [
        {
            "label": label,
            "has": has[label],
            "ask": asked.get(label, 0) if asked else max(target - has[label], 0),
        }
        for label in study.labels
    ]
    sittings = Sitting.objects.filter(speaker__in=[person, *(merged := list(person.merged.all()))])
    context = {
        "study": study,
        "speaker": person,
        "merged": merged,
        "takes": has.total(),
        "target": target,
        "words": words,
        "asked": asked,
        "most": word_requests.MAX_TAKES_ASKED,
        "reachable": pk in word_requests.reachable(study),
        "sittings": sittings.annotate(size=Count("recordings")).order_by("started", "pk"),
        "answers": [(one, consent.history(one).reverse()[:ANSWERS_SHOWN]) for one in (person, *merged)],
        "lapsed": consent.latest(person).release and consent.must_be_asked(person),
        "held": person.recordings.filter(Q(held_from_analysis=True) | Q(held_from_release=True)).count(),
        "imported": [(one, consent.latest(one)) for one in (person, *merged) if not one.contributes],
        "others": speaker_options(study, without=pk),
    }
    return render(request, "curation/speaker.html", context)


@require_POST
@study_view(Role.CURATOR)
def ask(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    person, most = _unmerged(study, pk), word_requests.MAX_TAKES_ASKED
    typed = {label: request.POST.get(f"takes-{label}", "").strip() or "0" for label in study.labels}
    if pk not in word_requests.reachable(study):
        messages.error(request, "This speaker was imported, so there is no contributor to ask.")
    elif not all(text.isdecimal() and len(text) < 9 and int(text) <= most for text in typed.values()):
        messages.error(
            request, f"Nothing was asked. Give a whole number of takes from 0 to {most} for each word."
        )
    else:
        word_requests.ask_again(person, wanted := {label: int(text) for label, text in typed.items()})
        told = "They will be prompted when they next open their link. Tell them that it is waiting."
        messages.success(request, told if any(wanted.values()) else "Nothing is asked of them now.")
    return redirect("curation:speaker", study.slug, pk)


@require_POST
@study_view(Role.CURATOR)
def rename(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    try:
        change = speakers.rename(_unmerged(study, pk), request.user, request.POST.get("name", ""))
        report(request, sentences.describe(change) + "." if change else UNCHANGED, change)
    except Refused as refusal:
        messages.error(request, f"Nothing changed. {refusal}")
    return redirect("curation:speaker", study.slug, pk)


@require_POST
@study_view(Role.OWNER)
def state_consent(request: HttpRequest, study: Study) -> HttpResponse:
    """Record the answer of an imported speaker, or of someone whose refusal keeps their files out."""
    answer = {use: use in request.POST for use in consent.USES}
    with events.locked(study):
        person = admission.identify(study, request.POST.get("name", "").replace("\0", ""))
        try:
            _check_statement(request, person)
            if person.pk:
                speakers.edit(person, request.user, {f"consent_{use}": answer[use] for use in answer})
            else:
                consent.state(person, **answer)
            messages.success(request, f"The answer of {sentences.isolated(person)} is recorded.")
        except Refused as refusal:
            messages.error(request, f"Nothing was recorded. {refusal}")
    if person.pk:
        return redirect("curation:speaker", study.slug, person.merged_into_id or person.pk)
    return redirect("curation:coverage", study.slug)


def _check_statement(request: HttpRequest, person: Speaker) -> None:
    """A page that was opened before a refusal, or under another licence, must not lift that refusal."""
    latest = consent.latest(person)
    if not person.pk and (not latest.pk or admission.withdrawn_names(person.study, [person.name])):
        raise Refused("No answer is on record under that name. Spell it as the table did.")
    licence = Study.objects.values_list("licence", flat=True).get(pk=person.study_id)
    if request.POST.get("licence") != licence:
        raise Refused("The licence changed after you opened the page.")
    if person.pk and request.POST.get("seen") != str(latest.pk):
        raise Refused("Their answer is not the one that you saw. Look at it here first.")


@study_view(Role.CURATOR)
def merge(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    source, target = _unmerged(study, pk), _unmerged(study, request.GET.get("into"))
    if request.method == "POST":
        try:
            change = speakers.merge(source, target, request.user)
            report(request, sentences.describe(change) + ".", change)
        except Refused as refusal:
            messages.error(request, str(refusal))
        return redirect("curation:speaker", study.slug, target.pk)
    context = {
        "study": study,
        "source": source,
        "target": target,
        "sides": [(side, side.recordings.accepted().order_by("transcript")[:3]) for side in (source, target)],
    }
    return render(request, "curation/merge.html", context)


@study_view(Role.OWNER)
def erase(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    person = get_object_or_404(study.speakers, pk=pk)
    confirmed = speaker_key(request.POST.get("name", "")) == speaker_key(person.name)
    if request.method == "POST" and confirmed:
        erasure.withdraw(person)
        messages.success(request, "The speaker and all their recordings have been erased.")
        return redirect("curation:coverage", study.slug)
    takes = erasure.recordings_of(person).count()
    context = {"study": study, "speaker": person, "takes": takes, "mistyped": request.method == "POST"}
    return render(request, "curation/erase.html", context)
