"""How far each named person or paid participant has come, without saying which speaker they are."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from speechlab.common.attachments import attachment
from speechlab.common.figures.table_files import csv_text
from speechlab.corpus import events
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Recording, Role, Study
from speechlab.studio import prompts, word_check
from speechlab.studio.models import Contributor, PersonalCode, new_code

MAX_CODES = 5000
MAX_NAME_LENGTH = 100
NOT_JOINED, RECORDING, CHECKING = "not joined", "not finished", "being checked"
ONE_WORD, UNCHECKED, FINISHED = "one word for every prompt", "finished, words not checked", "finished"
WITHDRAWN = "finished, then withdrew"
COLUMNS = (
    "name",
    "code",
    "participant_id",
    "status",
    "done",
    "target",
    "kept",
    "flagged",
    "rejected",
    "sittings",
)


@dataclass
class Participant:
    """Every take that has not been redone is kept, flagged or rejected."""

    name: str = ""
    code: str = ""
    participant_id: str = ""
    status: str = NOT_JOINED
    done: int = 0
    target: int = 0
    kept: int = 0
    flagged: int = 0
    rejected: int = 0
    sittings: int = 0


def participants(study: Study, *, patience: float = float("inf")) -> list[Participant]:
    """Return a row for each code and each id, in an order that says nothing of who joined when.

    The words of someone who left before their own page checked them are checked here, for `patience` seconds.
    """
    deadline, target = time.monotonic() + patience, prompts.study_size(study)
    known = Contributor.objects.filter(speaker__study=study).exclude(code=None, participant_id="")
    recordings = study.recordings.filter(sitting__speaker__in=known.values("speaker"))
    progress = prompts.progress_by_speaker(study, recordings)
    counts, signatures = _counts(recordings), word_check.signatures(recordings)
    cohort = word_check.cohort(study) if signatures else []

    def status(contributor: Contributor, row: Participant) -> str:
        speaker = contributor.speaker_id
        if row.done == target and counts[speaker]["pending"]:
            return CHECKING
        if row.sittings and word_check.is_due(contributor, signatures[speaker], cohort):
            if time.monotonic() > deadline:
                return CHECKING
            word_check.run(contributor, signatures[speaker], cohort)
        if word_check.stands(contributor, signatures[speaker]):
            return ONE_WORD
        if row.done < target:
            return RECORDING
        return (
            FINISHED
            if word_check.is_wanted(contributor) and word_check.is_allowed(contributor)
            else UNCHECKED
        )

    rows, codes = [], study.personal_codes.in_bulk()
    for contributor in known.select_related("speaker", "invitation"):
        contributor.speaker.study, own = study, counts[contributor.speaker_id]
        row = Participant(participant_id=contributor.participant_id, target=target, rejected=own["rejected"])
        if code := codes.get(contributor.code_id):
            row.name, row.code = code.name, code.code
        row.done = progress[contributor.speaker_id].total_done
        row.sittings = progress[contributor.speaker_id].sittings_done
        row.status = status(contributor, row)
        row.flagged = own["unreviewed" if row.status == ONE_WORD else "flagged"]
        row.kept = own["takes"] - row.flagged - row.rejected
        rows.append(row)
    gone = study.completions.exclude(participant_id="").exclude(
        participant_id__in=known.values("participant_id")
    )
    rows += [
        Participant(participant_id=each.participant_id, status=WITHDRAWN, target=target) for each in gone
    ]
    used = {row.code for row in rows}
    rows += [
        Participant(code.name, code.code, target=target) for code in codes.values() if code.code not in used
    ]
    listed = {code.code: pk for pk, code in codes.items()}
    return sorted(rows, key=lambda row: (not row.code, listed.get(row.code, 0), row.participant_id))


def _counts(recordings: QuerySet[Recording]) -> dict[int, Counter[str]]:
    rejected = Q(status=Recording.Status.REJECTED) | Q(state=Recording.State.UNUSABLE)
    unreviewed = Q(status=Recording.Status.UNREVIEWED) & ~rejected
    conditions = {
        "takes": Q(),
        "pending": Q(state=Recording.State.PENDING),
        "rejected": rejected,
        "unreviewed": unreviewed,
        "flagged": unreviewed & ~Q(flags=""),
    }
    totals = {name: Count("pk", filter=condition) for name, condition in conditions.items()}
    rows: Any = recordings.filter(superseded=False).values("sitting__speaker").annotate(**totals)
    return defaultdict(Counter, {row.pop("sitting__speaker"): Counter(row) for row in rows})


@study_view(Role.OWNER)
def download(request: HttpRequest, study: Study) -> HttpResponse:
    rows = ([getattr(row, column) for column in COLUMNS] for row in participants(study))
    return attachment(f"{study.slug}-participants.csv", csv_text([COLUMNS, *rows]), "text/csv; charset=utf-8")


@study_view(Role.OWNER)
@require_POST
@transaction.atomic
def change_codes(request: HttpRequest, study: Study) -> HttpResponse:
    events.lock(study)
    removed, forgotten = request.POST.get("remove", ""), request.POST.get("forget", "")
    with_ids = Contributor.objects.filter(speaker__study=study)
    if removed == "all":
        study.personal_codes.all().delete()
        with_ids.update(participant_id="")
        study.completions.update(participant_id="")
    elif removed.isalnum():
        study.personal_codes.filter(code=removed).delete()
    elif forgotten and forgotten.isprintable():
        with_ids.filter(participant_id=forgotten).update(participant_id="")
        study.completions.filter(participant_id=forgotten).delete()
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
