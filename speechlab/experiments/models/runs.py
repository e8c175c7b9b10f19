"""Runs, the recordings that they freeze, and the work that they are cut into."""

from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

import recognizer.data.recording
from recognizer.evaluation.provenance import (
    AS_COLLECTED,
    AS_CURATED,
    COMPUTED,
    ORIGINS,
    FrozenDataset,
    Origin,
)
from recognizer.evaluation.settings import Settings, Setup, stored_setup
from speechlab.corpus.identifiers import recording_ids
from speechlab.corpus.models import Release, Speaker, Study


class FeatureSet(models.Model):
    """One speaker's recordings under one front end, as a file that runs and live recognition read."""

    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="feature_sets")
    key = models.CharField(max_length=64, unique=True, help_text="Covers audio, crops, settings and code.")
    features = models.CharField(max_length=500)
    endpoints = models.CharField(max_length=500)
    recordings = models.PositiveIntegerField()
    path = models.CharField(max_length=200)
    built = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.speaker} under {self.features}"


class Snapshot(models.Model):
    """One speaker's recordings, labels and crops as they stood. Runs share it while nothing changes."""

    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="snapshots")
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, db_index=True, blank=True, help_text="Empty after an erasure.")
    size = models.PositiveIntegerField()
    rows = models.JSONField()

    def __str__(self) -> str:
        return f"{self.size} recordings of {self.name}"

    @staticmethod
    def row(recording: recognizer.data.recording.Recording) -> list[Any]:
        r = recording
        return [r.id, " ".join(r.words), r.take, r.content, r.path, r.sitting, r.crop, r.split, r.speech]

    def read(self) -> list[recognizer.data.recording.Recording]:
        """Older rows end before the split, or before the endpoints, which are then found again."""
        rows = (row + ["", None][len(row) - 7 :] for row in self.rows)
        return [
            recognizer.data.recording.Recording(
                pk,
                self.name,
                tuple(words.split(" ")),
                take,
                content,
                path,
                sitting,
                crop and tuple(crop),
                speech and tuple(speech),
                split,
            )
            for pk, words, take, content, path, sitting, crop, split, speech in rows
        ]


class Run(models.Model):
    """An evaluation of frozen recordings. Only erasure changes a finished one.

    queued -> running -> done; either of the first two -> cancelled or failed; failed -> running, on a retry.
    """

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (Status.QUEUED, Status.RUNNING)

    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    title = models.CharField(max_length=200, blank=True)
    settings_json = models.JSONField("settings")
    speaker_ids = models.JSONField(default=list, blank=True, help_text="Empty for every speaker.")
    release = models.ForeignKey(Release, models.SET_NULL, null=True, blank=True, related_name="runs")
    split = models.CharField(max_length=5, blank=True, help_text="The only split that it holds, if any.")
    automatic = models.BooleanField(default=False, help_text="Pruned when later ones have finished.")
    uncurated_of = models.OneToOneField(
        "self",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="uncurated",
        help_text="Set on the hidden run that repeats another on the dataset as collected.",
    )
    origin_name = models.CharField("origin", max_length=20, default=COMPUTED.name)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    error = models.TextField(blank=True)
    generation = models.PositiveIntegerField(default=0, help_text="Rises when an erasure voids its plan.")
    snapshots = models.ManyToManyField(Snapshot, related_name="runs", editable=False)
    revision = models.PositiveBigIntegerField(null=True, help_text="The study's, when the run was frozen.")
    recordings = models.PositiveIntegerField(default=0)
    excluded = models.PositiveIntegerField(default=0, help_text="Collected recordings that it leaves out.")
    erased = models.PositiveIntegerField(default=0, help_text="Recordings erased from it since.")
    planned_systems = models.JSONField(default=list, help_text="What the settings came to at the time.")
    versions = models.JSONField(default=dict, help_text="Of the code, libraries and models that made it.")
    reproduces = models.PositiveBigIntegerField(null=True, help_text="The run that it computes again.")
    agreement = models.JSONField(null=True, help_text="How it compares with that run.")
    created = models.DateTimeField(default=timezone.now)
    opened = models.DateTimeField(null=True, blank=True, help_text="When someone last looked at it.")
    started = models.DateTimeField(null=True, blank=True)
    finished = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.title or f"Run {self.pk}"

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        for name in ("dataset", "unfinished_rows", "line_ids", "results_read"):
            vars(self).pop(name, None)
        super().refresh_from_db(*args, **kwargs)

    @property
    def origin(self) -> Origin:
        return ORIGINS[self.origin_name]

    @property
    def settings(self) -> Settings:
        return Settings(**self.settings_json)

    @property
    def setups(self) -> list[Setup]:
        """Its systems and protocols as they were planned. There are none until then."""
        return [stored_setup(**each["system"]) for each in self.planned_systems]

    @property
    def group(self) -> str:
        return f"run-{self.pk}"

    @property
    def active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def state(self) -> str:
        """Its status as pages give it. They stay open while a queued run starts, so the two are one."""
        return "under way" if self.active else self.status

    @property
    def is_summed(self) -> bool:
        """Whether its results hold their counts."""
        return self.status in (self.Status.DONE, self.Status.CANCELLED)

    @property
    def out_of_date(self) -> bool:
        return self.revision not in (None, self.study.revision) and not self.listed.release_id

    @property
    def as_collected(self) -> "Run":
        """The same evaluation before curation, with results at the same positions. Often this very run."""
        return getattr(self, "uncurated", self)

    @property
    def listed(self) -> "Run":
        """The run that someone asked for: this one, unless it repeats that on the dataset as collected."""
        return self.uncurated_of or self

    @cached_property
    def dataset(self) -> FrozenDataset:
        if self.uncurated_of_id:
            name = AS_COLLECTED
        else:
            name = f"release {self.release}" if self.release else AS_CURATED
        if self.split:
            name = f"{self.split} split of {name if self.release else f'the {name}'}"
        study, chosen = self.study, bool(self.listed.speaker_ids)
        return FrozenDataset(
            self.snapshots.count(), name, chosen, study.synthetic, self.out_of_date, study.slug, self.pk
        )

    @cached_property
    def unfinished_rows(self) -> set[int]:
        """The rows of its results that lack some of their tests."""
        if self.status == self.Status.DONE:
            return set()
        missing = models.Q(unit__finished=None)
        if self.status == self.Status.CANCELLED:  # Another run may have finished a shared unit since.
            missing |= models.Q(unit__finished__gt=self.finished)
        return set(self.steps.filter(missing).values_list("system", flat=True).distinct())

    @cached_property
    def line_ids(self) -> dict[str, str]:
        """The ids that exports give its recordings."""
        return {str(pk): name for pk, name in recording_ids(self.study, self.release).items()}

    @cached_property
    def results_read(self) -> dict[object, Any]:
        """Where its results share what they have read, such as their counterparts."""
        return {}


class Unit(models.Model):
    """One system on some speakers: `recognizer.evaluation.planning.Unit`. Runs share it by its key."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="units")
    key = models.CharField(max_length=64)
    size = models.FloatField(help_text="Roughly the pairs of recordings that it compares.")
    recordings = models.PositiveIntegerField(default=0, help_text="Of the speakers whom it tests.")
    finished = models.DateTimeField(null=True, blank=True)
    outcomes = models.JSONField(default=list, help_text="Notes, facts and seconds for each condition.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="one_unit_per_key")]

    def __str__(self) -> str:
        return self.key[:12]


class Step(models.Model):
    """A unit's place in the plan of a run."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="steps")
    position = models.PositiveIntegerField()
    system = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="one_step_per_position")]
        indexes = [models.Index(fields=["run", "system", "unit"])]

    def __str__(self) -> str:
        return f"step {self.position}"


class Share(models.Model):
    """A finished part of a large unit, which waits for the other parts. Each run splits it in its own way."""

    step = models.ForeignKey(Step, models.CASCADE, related_name="shares", db_index=False)
    number = models.PositiveIntegerField()
    recordings = models.PositiveIntegerField()
    outcomes = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["step", "number"], name="one_share_per_number")]

    def __str__(self) -> str:
        return f"share {self.number}"


class Milestone(models.Model):
    """The totals of an automatic run, which outlast it, to show WER as the dataset grows."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="milestones")
    when = models.DateTimeField(default=timezone.now)
    recordings = models.PositiveIntegerField()
    speakers = models.PositiveIntegerField()
    totals = models.JSONField(help_text="Features, matcher, words and errors of each result.")

    def __str__(self) -> str:
        return f"{self.recordings} recordings"
