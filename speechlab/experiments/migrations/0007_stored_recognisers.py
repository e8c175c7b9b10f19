"""Stored recognisers replace the files that waited an hour for their download."""

from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def discard_waiting_files(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("jobs", "Job").objects
    jobs.filter(task__startswith="speechlab.experiments.recognisers.").delete()
    if paths := list(apps.get_model("experiments", "RecogniserFile").objects.values_list("path", flat=True)):
        arguments = {"paths": paths, "folders": []}
        jobs.create(task="speechlab.corpus.erasure.remove", arguments=arguments, queue="uploads")


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0009_splits"),
        ("experiments", "0006_run_split"),
        ("jobs", "0002_fair_shares"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RunPython(discard_waiting_files, migrations.RunPython.noop),
        migrations.CreateModel(
            name="StoredRecogniser",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "name",
                    models.SlugField(
                        blank=True, help_text="The API serves one that has a name.", max_length=60
                    ),
                ),
                ("features", models.TextField()),
                ("matcher", models.TextField()),
                ("endpoints", models.TextField()),
                ("preset", models.CharField(blank=True, max_length=50)),
                (
                    "training",
                    models.JSONField(
                        default=dict, help_text="Any training noise, channel and seed of its run."
                    ),
                ),
                (
                    "manner",
                    models.CharField(
                        choices=[
                            ("commands", "Commands at any time"),
                            ("word", "One word when asked"),
                            ("string", "A string of words"),
                        ],
                        max_length=10,
                    ),
                ),
                ("for_strangers", models.BooleanField()),
                (
                    "position",
                    models.PositiveIntegerField(
                        blank=True, help_text="Of its result, in the run.", null=True
                    ),
                ),
                (
                    "speaker_ids",
                    models.JSONField(blank=True, default=list, help_text="Empty for every speaker."),
                ),
                (
                    "revision",
                    models.PositiveBigIntegerField(
                        help_text="The study's, when its labels were read.", null=True
                    ),
                ),
                (
                    "generation",
                    models.PositiveIntegerField(default=0, help_text="Rises whenever its file is discarded."),
                ),
                (
                    "stopped",
                    models.DateTimeField(
                        blank=True, help_text="When a voice last had to leave it.", null=True
                    ),
                ),
                ("path", models.CharField(blank=True, max_length=200)),
                ("checksum", models.CharField(blank=True, max_length=64)),
                (
                    "error",
                    models.TextField(
                        blank=True, help_text="Why it could not be fitted or, if it is ready, tested."
                    ),
                ),
                ("default_threshold", models.FloatField(default=0)),
                ("chosen_threshold", models.FloatField(blank=True, null=True)),
                (
                    "progress",
                    models.FloatField(default=0, help_text="The share of its held-out test that is done."),
                ),
                ("scores_json", models.JSONField(blank=True, null=True, verbose_name="held-out scores")),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "recordings",
                    models.ManyToManyField(editable=False, related_name="recognisers", to="corpus.recording"),
                ),
                (
                    "run",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="recognisers",
                        to="experiments.run",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recognisers",
                        to="corpus.study",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.DeleteModel(
            name="RecogniserFile",
        ),
        migrations.AddConstraint(
            model_name="storedrecogniser",
            constraint=models.UniqueConstraint(
                condition=models.Q(("name", ""), _negated=True),
                fields=("study", "name"),
                name="one_recogniser_of_a_name",
            ),
        ),
    ]
