from django.db import models
from django.utils import timezone


class Queue(models.TextChoices):
    UPLOADS = "uploads"  # short work that a contributor waits for
    EVALUATION = "evaluation"  # everything long


class Job(models.Model):
    """One call of a task.

    queued -> running     a worker claims it
    running -> done       the task returned
    running -> queued     it raised, its process died or its lease expired, and attempts remain
    running -> failed     the same, with no attempt left; a persistent task always has one
    failed -> queued      an administrator retries it
    """

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    task = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=20, choices=Queue)
    priority = models.SmallIntegerField(
        default=0, help_text="Each step up halves its share of the workers. Above 0, nobody waits for it."
    )
    tenant = models.CharField(max_length=100, blank=True, help_text="Tenants share the workers equally.")
    key = models.CharField(max_length=100, blank=True, help_text="Queued jobs with one key are merged.")
    group = models.CharField(max_length=100, blank=True, db_index=True, help_text="What it is part of.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    claims = models.PositiveIntegerField(default=0, help_text="Only the latest claim may record an outcome.")
    faults = models.PositiveIntegerField(
        default=0, help_text="The attempts that ended through its own fault."
    )
    worker = models.CharField(max_length=200, blank=True)
    result = models.JSONField(null=True, blank=True)
    error = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)
    due = models.DateTimeField(default=timezone.now)
    started = models.DateTimeField(null=True, blank=True)
    lease_until = models.DateTimeField(null=True, blank=True)
    finished = models.DateTimeField(null=True, blank=True)

    UNFINISHED = (State.QUEUED, State.RUNNING)

    class Meta:
        indexes = [
            models.Index(fields=["state", "queue", "priority", "id"]),
            models.Index(fields=["key", "state"]),
            models.Index(fields=["state", "finished"]),
        ]

    def __str__(self) -> str:
        return f"{self.task.rpartition('.')[2]} {self.pk}"


class Heartbeat(models.Model):
    """The last sign of life of a `serve` or `worker` command."""

    name = models.CharField(max_length=200, unique=True)
    description = models.CharField(max_length=200)
    seen = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
