"""A recogniser that the site has fitted, to be tried, downloaded or kept under a name."""

from functools import cached_property

from django.conf import settings
from django.db import models
from django.utils import timezone

from recognizer.evaluation.held_out_scores import HeldOutScores
from recognizer.systems.system import System
from speechlab.corpus.models import Recording, Study
from speechlab.experiments.models.runs import Run


class Manner(models.TextChoices):
    COMMANDS = "commands", "Commands at any time"
    WORD = "word", "One word when asked"
    STRING = "string", "A string of words"


class StoredRecogniser(models.Model):
    """It is waiting for a worker, `ready`, or has failed with an `error`. A refusal makes it wait again."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="recognisers")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    created = models.DateTimeField(default=timezone.now)
    name = models.SlugField(max_length=60, blank=True, help_text="The API serves one that has a name.")

    features = models.TextField()
    matcher = models.TextField()
    endpoints = models.TextField()
    preset = models.CharField(max_length=50, blank=True)
    training = models.JSONField(default=dict, help_text="Any training noise, channel and seed of its run.")
    manner = models.CharField(max_length=10, choices=Manner)
    for_strangers = models.BooleanField()

    run = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="recognisers")
    position = models.PositiveIntegerField(null=True, blank=True, help_text="Of its result, in the run.")
    speaker_ids = models.JSONField(default=list, blank=True, help_text="Empty for every speaker.")
    revision = models.PositiveBigIntegerField(null=True, help_text="The study's, when its labels were read.")
    recordings = models.ManyToManyField(Recording, related_name="recognisers", editable=False)

    generation = models.PositiveIntegerField(default=0, help_text="Rises whenever its file is discarded.")
    stopped = models.DateTimeField(null=True, blank=True, help_text="When a voice last had to leave it.")
    path = models.CharField(max_length=200, blank=True)
    checksum = models.CharField(max_length=64, blank=True)
    error = models.TextField(blank=True, help_text="Why it could not be fitted or, if it is ready, tested.")
    default_threshold = models.FloatField(default=0)
    chosen_threshold = models.FloatField(null=True, blank=True)
    progress = models.FloatField(default=0, help_text="The share of its held-out test that is done.")
    scores_json = models.JSONField("held-out scores", null=True, blank=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "name"], condition=~models.Q(name=""), name="one_recogniser_of_a_name"
            )
        ]

    def __str__(self) -> str:
        return self.name or f"Recogniser {self.pk}"

    @property
    def system(self) -> System:
        system = System.stored(self.features, self.matcher, self.endpoints, self.preset)
        return system.for_strings() if self.manner == Manner.STRING else system

    @property
    def ready(self) -> bool:
        return bool(self.path)

    @property
    def threshold(self) -> float:
        return self.default_threshold if self.chosen_threshold is None else self.chosen_threshold

    @cached_property
    def scores(self) -> HeldOutScores | None:
        return None if self.scores_json is None else HeldOutScores(**self.scores_json)
