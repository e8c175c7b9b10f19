"""Turns version 0.1's consent rows, consent columns and erasures into decisions."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import F

from speechlab.corpus import identity
from speechlab.corpus.terms import terms_digest

CONSENTS = {"consent_analysis", "consent_release"}


def add(apps: Any, marks: Iterable[str], **fields: Any) -> Any:
    decision = apps.get_model("corpus", "Decision").objects.create(**fields)
    for mark in marks:
        decision.marks.create(digest=mark)
    return decision


def convert_erasures(apps: Any) -> None:
    for erasure in apps.get_model("corpus", "Erasure").objects.order_by("pk"):
        folder, pseudonym = erasure.study_folder, erasure.pseudonym
        if erasure.sha256:
            kind, marks = "erasure", [identity.digest(folder, "audio", erasure.sha256)]
        elif pseudonym:
            kind, marks = "withdrawal", [identity.name_digest(folder, pseudonym)]
        else:
            kind, marks = "deletion", []
        person = pseudonym and identity.digest(folder, "person", pseudonym)
        add(apps, marks, study_folder=folder, person=person, kind=kind, when=erasure.when)


def own_answers(apps: Any, study: Any, speaker: Any) -> list[dict[str, Any]]:
    """Return the fields of each consent that a contributor gave."""
    answers = []
    for given in (
        apps.get_model("studio", "Consent").objects.filter(contributor__speaker=speaker).order_by("pk")
    ):
        wording = identity.digest(study.folder, "wording", given.text)
        study.wordings.get_or_create(digest=wording, defaults={"text": given.text})
        text = study.consent_text if given.version == study.consent_version else given.text
        fields = {
            name: getattr(given, name) for name in ("analysis", "release", "licence", "version", "when")
        }
        answers.append(
            fields | {"terms": terms_digest(study.folder, text, given.licence), "wording": wording}
        )
    return answers


def stated_answer(apps: Any, study: Any, speaker: Any) -> dict[str, Any]:
    """Return an imported speaker's consent apart from any merge, dated by the last edit to it."""
    changes = apps.get_model("curation", "Change").objects.order_by("pk")
    merge = changes.filter(target=speaker, undone=None).first()
    own = merge.before if merge else {name: getattr(speaker, name) for name in CONSENTS}
    edits = [
        edit for edit in changes.filter(speaker=speaker, action="speaker") if CONSENTS & edit.values.keys()
    ]
    when = max([speaker.created, *(edit.undone or edit.when for edit in edits)])
    answer = {"analysis": own["consent_analysis"], "release": own["consent_release"]}
    return answer | {"licence": study.licence, "when": when}


def convert_consents(apps: Any, study: Any) -> None:
    present, groups = terms_digest(study.folder, study.consent_text, study.licence), defaultdict(list)
    contributors = set(study.speakers.exclude(contributor=None).values_list("pk", flat=True))
    merge_targets = set(study.speakers.values_list("merged_into", flat=True))
    for speaker in study.speakers.all():
        speaker.name_digest = identity.name_digest(study.folder, speaker.name)
        speaker.contributes = speaker.pk in contributors
        answers = own_answers(apps, study, speaker) or [stated_answer(apps, study, speaker)]
        last = answers[-1]
        held = {use: last[use] and getattr(speaker, f"consent_{use}") for use in ("analysis", "release")}
        if speaker.pk not in merge_targets and last | held != last:  # an upgrade never widens consent
            answers.append(last | held | {"when": last["when"] + timedelta(microseconds=1)})
        person = identity.digest(study.folder, "person", speaker.pseudonym)
        marks = {speaker.name_digest, identity.name_digest(study.folder, speaker.pseudonym)}
        for answer in answers:
            standing = add(apps, marks, study_folder=study.folder, person=person, kind="consent", **answer)
        groups[speaker.merged_into_id or speaker.pk].append((speaker, standing))
    for group in groups.values():
        for speaker, _ in group:
            speaker.consent_analysis = all(answer.analysis for _, answer in group)
            speaker.consent_release = all(
                answer.release and answer.terms in ("", present) for _, answer in group
            )
            speaker.save()


def start_the_record(apps: Any, schema_editor: Any) -> None:
    convert_erasures(apps)
    for study in apps.get_model("corpus", "Study").objects.all():
        convert_consents(apps, study)
    requests = apps.get_model("corpus", "WordRequest")
    rows = apps.get_model("studio", "WordRequest").objects.values(
        "speaker_id", "transcript", "takes", "created"
    )
    requests.objects.bulk_create(requests(**row) for row in rows)
    takes = apps.get_model("corpus", "Recording").objects
    takes.filter(client_id__isnull=False, sitting__speaker__contributes=True).update(prompted_by="text")
    items = apps.get_model("corpus", "ReleaseItem").objects
    items.filter(recording__status="accepted", recording__transcript=F("transcript")).update(reviewed=True)


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0002_record_of_decisions"),
        ("curation", "0001_initial"),
        ("studio", "0001_initial"),
    ]

    operations = [migrations.RunPython(start_the_record, migrations.RunPython.noop)]
