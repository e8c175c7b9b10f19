import uuid

from django.db import models
from django.utils import timezone

from speechlab.corpus import files
from speechlab.corpus.models import Import, Study


class Upload(models.Model):
    """Files on their way into a study. They are stored as one archive until the import ends.

    waiting -> importing      someone confirms the preview
    importing -> done         every file was stored, skipped or refused
    importing -> stopped      it failed, was cancelled, or a speaker withdrew
    waiting -> stopped        a speaker withdrew
    """

    class State(models.TextChoices):
        WAITING = "waiting"
        IMPORTING = "importing"
        DONE = "done"
        STOPPED = "stopped"

    STAGED = (State.WAITING, State.IMPORTING)

    study = models.ForeignKey(Study, models.CASCADE, related_name="uploads")
    key = models.UUIDField(default=uuid.uuid4, editable=False, unique=True)
    title = models.CharField(max_length=200)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    fsdd = models.BooleanField(default=False, help_text="A download of FSDD, with nothing staged.")
    fresh = models.BooleanField(default=False, help_text="The study was created for it.")
    size = models.PositiveBigIntegerField(default=0)
    reading = models.JSONField(default=dict, blank=True, help_text="The pattern, or the words to split by.")
    version = models.PositiveIntegerField(default=0, help_text="Rises each time that a preview is asked for.")
    preview = models.JSONField(default=dict, blank=True, help_text="Empty while it is being made.")
    record = models.ForeignKey(Import, models.SET_NULL, null=True, blank=True, related_name="uploads")
    handled = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    outcome = models.JSONField(default=dict, blank=True)
    problem = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    @property
    def path(self) -> str:
        return files.study_path(self.study, "uploads", self.key.hex)

    @property
    def is_busy(self) -> bool:
        """Whether a job is previewing or importing it."""
        return self.state == self.State.IMPORTING or (self.state == self.State.WAITING and not self.preview)

    @property
    def group(self) -> str:
        return f"upload:{self.key.hex}"
