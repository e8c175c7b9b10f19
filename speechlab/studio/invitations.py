"""The owner's side of collecting: invitation links, their QR codes, and personal codes."""

import re
from collections import Counter
from datetime import timedelta
from typing import Any

import segno
from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from speechlab.common.tokens import public_link
from speechlab.corpus import events
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.studio.models import Contributor, Invitation, PersonalCode, new_code
from speechlab.studio.prompts import progress_by_speaker, sitting_size

MAX_CODES = 5000
MAX_NAME_LENGTH = 100
LIFETIMES = {"": "Never", "2": "In two hours", "24": "In a day", "168": "In a week", "720": "In 30 days"}
_THIS_COMPUTER = re.compile(r"https?://(localhost|127\.[\d.]+|\[::1\])[:/]")


class InvitationForm(forms.ModelForm):
    hours = forms.ChoiceField(label="Expires", choices=LIFETIMES, required=False)

    class Meta:
        model = Invitation
        fields = ["label", "hours", "shared"]
        labels = {"label": "Name, for your own use"}
        help_texts = {"shared": "Opening the link then signs out whoever recorded there last."}
        widgets = {"label": forms.TextInput({"dir": "auto"})}


def link_and_code(request: HttpRequest, name: str, token: str) -> dict[str, Any]:
    """The context of `studio/link.html`."""
    link = public_link(request, reverse(name, args=[token]))
    return {"link": link, "qr": segno.make_qr(link, error="m").svg_data_uri(light="#fff", omitsize=True)}


@study_view(Role.OWNER)
@never_cache
def invitations(request: HttpRequest, study: Study) -> HttpResponse:
    data = request.POST if request.method == "POST" and not study.synthetic else None
    form = InvitationForm(data, instance=Invitation(study_id=study.pk), label_suffix="")
    if form.is_valid():
        if hours := form.cleaned_data["hours"]:
            form.instance.expires = timezone.now() + timedelta(hours=int(hours))
        form.save()
        return redirect("studio:invitations", study.slug)
    rows = study.invitations.annotate(joined=Count("contributors")).order_by("-pk")
    address = public_link(request, "/")
    context = {
        "study": study,
        "form": form,
        "open": [
            (row, row.token and link_and_code(request, "studio:join", row.token))
            for row in rows
            if row.is_open
        ],
        "closed": [row for row in rows if not row.is_open],
        "phones_can_record": address.startswith("https:") and not _THIS_COMPUTER.match(address),
        "command": "speechlab" if settings.INSTALLED else ".venv/bin/python manage.py",
        "codes": _codes(study),
        "target": sitting_size(study) * study.sittings,
    }
    return render(request, "studio/invitations.html", context)


def _codes(study: Study) -> list[tuple[PersonalCode, int | None]]:
    """Each code with its holder's takes, or None if nobody has used it. Pseudonyms are left out."""
    coded = study.recordings.filter(sitting__speaker__contributor__code__isnull=False)
    progress = progress_by_speaker(study, coded)
    done: dict[int, int] = {}
    for code, speaker in Contributor.objects.filter(code__study=study).values_list("code", "speaker"):
        done[code] = max(done.get(code, 0), progress[speaker].total_done)
    return [(code, done.get(code.pk)) for code in study.personal_codes.order_by("pk")]


@study_view(Role.OWNER)
@never_cache
def poster(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """One large QR code, for a projector or a printer."""
    invitation = get_object_or_404(study.invitations, pk=pk)
    if not (invitation.is_open and invitation.token):
        raise Http404
    context = {"study": study, **link_and_code(request, "studio:join", invitation.token)}
    return render(request, "studio/poster.html", context)


@study_view(Role.OWNER)
@require_POST
def revoke(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    invitation = get_object_or_404(study.invitations, pk=pk)
    invitation.revoked = True
    invitation.save(update_fields=["revoked"])
    messages.success(request, "Nobody else can join through that link. Those who have joined can go on.")
    return redirect("studio:invitations", study.slug)


@study_view(Role.OWNER)
@require_POST
@transaction.atomic
def change_codes(request: HttpRequest, study: Study) -> HttpResponse:
    events.lock(study)
    removed = request.POST.get("remove", "")
    if removed == "all":
        study.personal_codes.all().delete()
    elif removed.isalnum():
        study.personal_codes.filter(code=removed).delete()
    elif problem := _add_codes(study, request.POST.get("names", "")):
        messages.error(request, f"{problem} No codes were made.")
    return redirect(reverse("studio:invitations", args=[study.slug]) + "#codes")


def _add_codes(study: Study, text: str) -> str | None:
    """Give a code to each name that lacks one. Two people of one name need it on two lines."""
    names = [
        name for line in text.replace("\0", "").splitlines() if (name := " ".join(line.split()).strip(",; "))
    ]
    existing = dict(study.personal_codes.values_list("code", "name"))
    new = Counter(names) - Counter(existing.values())
    if not names:
        return "Write a name on each line."
    if max(map(len, names)) > MAX_NAME_LENGTH:
        return f"A name may have {MAX_NAME_LENGTH} characters. Write one on each line."
    if len(existing) + new.total() > MAX_CODES:
        return f"A study may have {MAX_CODES:,} personal codes."
    codes: set[str] = set()
    while len(codes) < new.total():
        if (code := new_code()) not in existing:
            codes.add(code)
    rows = (PersonalCode(study_id=study.pk, name=name, code=codes.pop()) for name in new.elements())
    PersonalCode.objects.bulk_create(rows)
    return None
