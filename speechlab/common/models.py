from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """A form that a browser has sent, kept so that sending it again does nothing. See `submissions`."""

    digest = models.CharField(max_length=64, primary_key=True)
    received = models.DateTimeField(default=timezone.now, db_index=True)
    answered = models.DateTimeField(null=True)
    answer = models.TextField(help_text="Encrypted with a key that only the same form can give again.")

    def __str__(self) -> str:
        return self.digest[:12]
