from django.db import models
from django.utils import timezone

from speechlab.corpus.models import Study
from speechlab.experiments.models import Run


class Sweep(models.Model):
    """Runs started by one action, which differ in an option of their protocol or endpointer."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="sweeps")
    title = models.CharField(max_length=200)
    runs = models.ManyToManyField(Run, related_name="sweeps", editable=False)
    templates = models.BooleanField(default=False, help_text="Whether it varies the templates per word.")
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title
