"""Gives each speaker their key, records their former names, and lets a blank licence cover no other."""

from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import Q

from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from speechlab.corpus import identity


def convert(apps: Any, schema_editor: Any) -> None:
    decisions = apps.get_model("corpus", "Decision").objects
    for study in apps.get_model("corpus", "Study").objects.all():
        for speaker in study.speakers.all():
            speaker.person = identity.person_key(study.folder, speaker.pseudonym)
            speaker.save(update_fields=["person"])
            who = {"study_folder": study.folder, "person": speaker.person}
            if not (answer := decisions.filter(kind="consent", **who).order_by("when").last()):
                continue
            if study.licence and not answer.terms and not answer.licence:
                head = speaker.merged_into_id or speaker.pk
                study.speakers.filter(Q(pk=head) | Q(merged_into=head)).update(consent_release=False)
            names = {speaker.name_digest, identity.name_digest(study.folder, speaker.pseudonym)}
            names |= set(speaker.former_name_digests) - {identity.name_digest(study.folder, UNKNOWN_SPEAKER)}
            if names != set(answer.marks.values_list("digest", flat=True)):
                # It must precede whatever a log says after a backup, and differ from a later renaming.
                when = answer.when + timedelta(microseconds=len(names))
                naming = decisions.create(kind="naming", when=when, **who)
                for name in names:
                    naming.marks.create(digest=name)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0006_person_keys_and_pieces")]

    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
