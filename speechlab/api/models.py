from typing import Any

from django.conf import settings
from django.db import models
from django.dispatch import receiver
from django.utils import timezone

from speechlab.accounts.recovery import password_recovered
from speechlab.common.tokens import digest, new_token
from speechlab.corpus.access import studies_of
from speechlab.experiments.models import StoredRecogniser

PREFIX = "slab_"
"""Lets people and secret scanners tell what a stray token is."""


class Token(models.Model):
    """Lets a script act as its user, with whatever roles the user has at the time."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100, help_text="What will use it, so that you know which to revoke.")
    recogniser = models.CharField(
        max_length=130, blank=True, help_text="As study/name, the only kept recogniser that it may call."
    )
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created = models.DateTimeField(default=timezone.now, editable=False)
    last_used = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, user: Any, name: str, recogniser: str = "") -> str:
        """Make a token and return its secret, which is not stored."""
        secret = PREFIX + new_token()
        cls.objects.create(user=user, name=name, recogniser=recogniser, digest=digest(secret))
        return secret


def kept_for(user: Any) -> list[str]:
    """Return each recogniser to which a token of the user can be limited, as study/name."""
    kept = StoredRecogniser.objects.filter(study__in=studies_of(user).values("pk")).exclude(name="")
    return sorted(map("/".join, kept.values_list("study__slug", "name")))


@receiver(password_recovered)
def revoke_all(user: Any, **_: Any) -> None:
    """Whoever had the account before its password was recovered may have made a token."""
    user.api_tokens.all().delete()
