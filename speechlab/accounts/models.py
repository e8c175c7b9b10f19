from django.db import models


class SetupLink(models.Model):
    """The link that creates the first administrator. There is at most one, and using it deletes it."""

    digest = models.CharField(max_length=64, unique=True)

    def __str__(self) -> str:
        return "setup link"
