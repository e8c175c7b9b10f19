from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def clear_default_words(apps: Any, schema_editor: Any) -> None:
    """A study that waits for its first import used to hold digits until then. Now it has no words."""
    waiting = {"uploads__fresh": True, "uploads__state__in": ["waiting", "importing"], "recordings": None}
    apps.get_model("corpus", "Study").objects.filter(**waiting).update(words=[])


class Migration(migrations.Migration):
    dependencies = [("corpus", "0003_start_the_record"), ("exchange", "0001_initial")]

    operations = [
        migrations.AddField("upload", "size", models.PositiveBigIntegerField(default=0)),
        migrations.AddField(
            "upload",
            "version",
            models.PositiveIntegerField(default=0, help_text="Rises each time that a preview is asked for."),
        ),
        migrations.AddField(
            "upload",
            "preview",
            models.JSONField(blank=True, default=dict, help_text="Empty while it is being made."),
        ),
        migrations.AddField(
            "upload",
            "record",
            models.ForeignKey(
                "corpus.import",
                django.db.models.deletion.SET_NULL,
                related_name="uploads",
                blank=True,
                null=True,
            ),
        ),
        migrations.AlterField(
            "upload", "fresh", models.BooleanField(default=False, help_text="The study was created for it.")
        ),
        migrations.RunPython(clear_default_words, migrations.RunPython.noop),
    ]
