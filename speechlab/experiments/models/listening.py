"""Blind listening by a study's members."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from recognizer.evaluation.provenance import Acoustics
from speechlab.corpus.models import Recording, Study
from speechlab.experiments.models.runs import Run


class ListeningTest(models.Model):
    """An owner's request that members listen to some takes. Its answers become a run when it ends."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="listening_tests")
    title = models.CharField(max_length=100)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    noise = models.TextField(blank=True)
    snr = models.FloatField(null=True, blank=True)
    created = models.DateTimeField(default=timezone.now)
    ended = models.DateTimeField(null=True, blank=True)
    run = models.OneToOneField(Run, models.CASCADE, null=True, blank=True, related_name="listening_test")

    def __str__(self) -> str:
        return self.title

    @property
    def acoustics(self) -> Acoustics:
        return Acoustics(self.noise or None, self.snr)


class Trial(models.Model):
    """One hearing of one take. It is free until it is dealt to a listener, and goes when the take does."""

    test = models.ForeignKey(ListeningTest, models.CASCADE, related_name="trials")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="trials")
    listener = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    token = models.UUIDField(null=True, unique=True, help_text="Names it to its listener, and says nothing.")
    dealt = models.DateTimeField(null=True)
    answer = models.CharField(max_length=64, blank=True, help_text="A label, or <none> for none of them.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["test", "listener", "recording"], name="one_hearing_each")
        ]

    def __str__(self) -> str:
        return f"trial {self.pk}"
