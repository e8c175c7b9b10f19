from django.conf import settings
from django.db import models
from django.utils import timezone

from recognizer.suspects.reasons import BY_RECOGNITION
from speechlab.corpus.models import Recording, Role, Speaker, Study


class Change(models.Model):
    """One decision, about one recording, many, or a speaker. It names nobody except through its keys."""

    class Action(models.TextChoices):
        ACCEPT = "accept"
        REJECT = "reject"
        REOPEN = "reopen"
        RELABEL = "relabel"
        CROP = "crop"
        EDIT = "edit"
        MOVE = "move"
        MERGE = "merge"
        SPEAKER = "speaker"

    study = models.ForeignKey(Study, models.CASCADE, related_name="changes")
    action = models.CharField(max_length=10, choices=Action)
    values = models.JSONField(default=dict, help_text="The fields that it set.")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    when = models.DateTimeField(default=timezone.now)
    prompted = models.BooleanField("prompted by recognition", default=False)
    speaker = models.ForeignKey(Speaker, models.CASCADE, null=True, related_name="+")
    target = models.ForeignKey(
        Speaker, models.CASCADE, null=True, related_name="+", help_text="Of a merge or move."
    )
    before = models.JSONField(default=dict, help_text="Of the speaker.")
    undone = models.DateTimeField(null=True)
    undone_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"{self.action} {self.pk}"


class Edit(models.Model):
    """What a change found in one recording."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="edits")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="edits")
    before = models.JSONField()

    def __str__(self) -> str:
        return f"recording {self.recording_id} in change {self.change_id}"


class Filing(models.Model):
    """That a speaker's recordings were once filed under another, whose old runs may hold them still."""

    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="+")
    under = models.ForeignKey(Speaker, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"speaker {self.speaker_id} under {self.under_id}"


class Screening(models.Model):
    """Whether a speaker's suspicions are up to date: they are when `answered` has caught up with `asked`."""

    speaker = models.OneToOneField(Speaker, models.CASCADE, primary_key=True, related_name="screening")
    asked = models.PositiveBigIntegerField(default=0)
    answered = models.PositiveBigIntegerField(default=0)
    cohort = models.PositiveIntegerField(default=0, help_text="How many speakers the cohort had.")

    def __str__(self) -> str:
        return f"screening of speaker {self.pk}"


class Suspicion(models.Model):
    """Why a recording is in the review queue. It never affects the dataset."""

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True, related_name="suspicion")
    study = models.ForeignKey(Study, models.CASCADE, related_name="suspicions")
    score = models.FloatField()
    kinds = models.CharField(max_length=200, help_text="Worst first, separated by spaces.")
    word = models.CharField(max_length=1000, blank=True, help_text="What it sounds like.")
    like = models.ForeignKey(
        Recording, models.SET_NULL, null=True, related_name="+", help_text="Its copy, or the nearest voice."
    )

    def __str__(self) -> str:
        return self.kinds

    @property
    def by_recognition(self) -> bool:
        return any(kind in BY_RECOGNITION for kind in self.kinds.split())


class TeamLink(models.Model):
    """Gives a role to those who open it, until it expires or its places are taken."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="team_links")
    role = models.PositiveSmallIntegerField(choices=Role)
    note = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    expires = models.DateTimeField()
    places = models.PositiveSmallIntegerField(default=1, help_text="How many people it admits.")
    joined = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+", editable=False)

    def __str__(self) -> str:
        return f"link for a {self.get_role_display().lower()}"
