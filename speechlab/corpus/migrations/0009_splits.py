from typing import Any

from django.db import migrations, models

from recognizer.data.splits import split_speakers


def pin_splits(apps: Any, schema_editor: Any) -> None:
    """Give each release the splits that an export of it had until now."""
    people = ("speaker", "recording__speaker", "recording__sitting__speaker")
    for release in apps.get_model("corpus", "Release").objects.all():
        exported = release.items.filter(**{f"{person}__consent_release": True for person in people})
        for pseudonym, split in split_speakers(exported.values_list("speaker__pseudonym", flat=True)).items():
            if split != "train":
                release.items.filter(speaker__pseudonym=pseudonym).update(split=split)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0008_remove_former_names")]

    operations = [
        migrations.AddField(
            model_name="recording",
            name="split",
            field=models.CharField(
                blank=True, editable=False, help_text="As its corpus gave it.", max_length=5
            ),
        ),
        migrations.AddField(
            model_name="releaseitem",
            name="split",
            field=models.CharField(default="train", help_text="Train, dev or test.", max_length=5),
        ),
        migrations.RunPython(pin_splits, migrations.RunPython.noop),
    ]
