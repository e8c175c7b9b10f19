from functools import cached_property
from operator import attrgetter
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

import recognizer.data.recording
from recognizer.data.scoring import Prediction, Tally
from recognizer.evaluation.protocols import Protocol
from recognizer.evaluation.settings import Settings, Setup, stored_setup
from recognizer.systems.system import System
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
        return [r.id, " ".join(r.words), r.take, r.content, r.path, r.sitting, r.crop]

    def read(self) -> list[recognizer.data.recording.Recording]:
        return [
            recognizer.data.recording.Recording(
                pk, self.name, tuple(words.split(" ")), take, content, path, sitting, crop and tuple(crop)
            )
            for pk, words, take, content, path, sitting, crop in self.rows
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
    automatic = models.BooleanField(default=False, help_text="Pruned when later ones have finished.")
    uncurated_of = models.OneToOneField(
        "self",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="uncurated",
        help_text="Set on the hidden run that repeats another on the dataset as collected.",
    )
    outside = models.BooleanField(default=False, help_text="Its transcripts were imported, not computed.")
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
    def out_of_date(self) -> bool:
        return not self.release_id and self.revision not in (None, self.study.revision)

    @property
    def as_collected(self) -> "Run":
        """The same evaluation before curation, with results at the same positions. Often this very run."""
        return getattr(self, "uncurated", self)


class Unit(models.Model):
    """One system on one scope: `recognizer.evaluation.planning.Unit`. Runs share it by its key."""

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


class Score(models.Model):
    """What a unit made of one speaker under one noise condition. Use `defer` for the large fields."""

    unit = models.ForeignKey(Unit, models.CASCADE, related_name="scores", db_index=False)
    condition = models.PositiveIntegerField()
    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="scores")
    name = models.CharField(max_length=200)
    words = models.PositiveIntegerField()
    errors = models.PositiveIntegerField()
    tested = models.PositiveIntegerField(help_text="Recordings, like `untested`.")
    untested = models.PositiveIntegerField()
    counts = models.JSONField(help_text="The speaker's tally, with the confusion matrix.")
    mistakes = models.JSONField(help_text="Errors by recording id, for the recordings that have any.")
    rows = models.JSONField(help_text="A prediction per recording.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["unit", "condition", "speaker"], name="one_score_each")
        ]

    def __str__(self) -> str:
        return f"{self.errors} errors in {self.words} words of {self.name}"

    @property
    def tally(self) -> Tally:
        return Tally.from_dict(self.counts)

    def read(self) -> list[Prediction]:
        return [
            Prediction(
                pk, self.name, tuple(said.split()), tuple(heard.split()), untested, template, None, *costs
            )
            for pk, said, heard, untested, template, *costs in self.rows
        ]

    def write(self, predictions: list[Prediction], tally: Tally) -> None:
        self.words, self.errors, self.untested = tally.words, tally.errors, tally.untested
        self.tested = len(predictions) - tally.untested
        self.counts = {name: counts for name, counts in vars(tally).items() if counts}
        wrong = (p for p in predictions if p.words != p.reference and not p.untested)
        self.mistakes = {p.recording: p.errors for p in wrong}
        details = attrgetter("untested", "template", "cost", "runner_up", "runner_up_cost", "score")
        self.rows = [
            [p.recording, " ".join(p.reference), " ".join(p.words), *details(p)] for p in predictions
        ]


class Result(models.Model):
    """One system under one noise condition. Its counts are filled when the run finishes or is cancelled."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="results")
    position = models.PositiveIntegerField()
    system = models.PositiveIntegerField()
    condition = models.PositiveIntegerField()
    features = models.TextField()
    matcher = models.TextField()
    protocol = models.TextField()
    endpoints = models.TextField()
    recipe = models.TextField(blank=True, help_text="The preset that the feature and matcher came from.")
    asked = models.BooleanField(default=True, help_text="False if it only stands beside an adapted result.")
    unadapted = models.PositiveIntegerField(null=True, help_text="The position of its unadapted counterpart.")
    noise = models.TextField(blank=True)
    snr = models.FloatField(null=True, blank=True)
    uses_speaker = models.BooleanField(help_text="Whether it normalises by the test speaker's audio.")
    words = models.PositiveIntegerField(default=0)
    errors = models.PositiveIntegerField(default=0)
    tested = models.PositiveIntegerField(default=0, help_text="Recordings, like `untested`.")
    untested = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0, help_text="CPU time spent matching.")
    notes = models.JSONField(default=list)
    facts = models.JSONField(default=list)
    counts = models.JSONField(default=dict, help_text="The tally over all speakers.")
    speakers = models.JSONField(default=dict, help_text="Words, errors and untested, by speaker id.")

    class Meta:
        ordering = ["run_id", "position"]
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="one_result_per_position")]

    def __str__(self) -> str:
        return str(self.parsed_system)

    @cached_property
    def parsed_system(self) -> System:
        return System.stored(self.features, self.matcher, self.endpoints, self.recipe)

    @property
    def parsed_protocol(self) -> Protocol:
        return Protocol.stored(self.protocol)

    @property
    def wer(self) -> float | None:
        return self.errors / self.words if self.words else None

    @property
    def tally(self) -> Tally:
        return Tally.from_dict(self.counts)

    @property
    def scores(self) -> models.QuerySet[Score]:
        """One per speaker; while the run is under way, those that are there so far."""
        steps = Step.objects.filter(run=self.run_id, system=self.system)
        # Another run may finish a shared unit after this one was cancelled.
        steps = steps.exclude(run__status=Run.Status.CANCELLED, unit__finished__gt=models.F("run__finished"))
        return Score.objects.filter(unit__in=steps.values("unit"), condition=self.condition)


class RecogniserFile(models.Model):
    """A recogniser that waits to be downloaded. It is deleted after an hour, or when any voice is erased."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="recogniser_files")
    key = models.CharField(max_length=64, unique=True)
    path = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.key[:12]


class Milestone(models.Model):
    """The totals of an automatic run, which outlast it, to show WER as the dataset grows."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="milestones")
    when = models.DateTimeField(default=timezone.now)
    recordings = models.PositiveIntegerField()
    speakers = models.PositiveIntegerField()
    totals = models.JSONField(help_text="Features, matcher, words and errors of each result.")

    def __str__(self) -> str:
        return f"{self.recordings} recordings"
