from typing import Any

from django.db import migrations, models


def count_those_who_finished(apps: Any, schema_editor: Any) -> None:
    """A quota now counts completions, and one that was full must stay so."""
    contributors = apps.get_model("studio", "Contributor").objects.exclude(participant_id="")
    takes = models.Count("speaker__sittings__recordings")
    for contributor in contributors.select_related("speaker__study").annotate(takes=takes):
        study = contributor.speaker.study
        if contributor.takes >= len(study.words) * study.takes + study.strings:
            apps.get_model("studio", "Completion").objects.get_or_create(
                study=study,
                participant_id=contributor.participant_id,
                defaults={"invitation_id": contributor.invitation_id},
            )


class Migration(migrations.Migration):
    dependencies = [("studio", "0003_sittings_of_paid_crowds")]

    operations = [migrations.RunPython(count_those_who_finished, migrations.RunPython.noop)]
