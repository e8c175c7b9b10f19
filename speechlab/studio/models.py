import secrets
import uuid
from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from speechlab.common.tokens import digest
from speechlab.corpus.models import PSEUDONYM_LETTERS, Recording, RecordingQuerySet, Speaker, Study

CODE_LENGTH = 6
TOKEN_LENGTH = 20  # 80 bits, and short enough to type from a poster


def derived_token(seed: object) -> str:
    """A token that the secret key can make again, and a copy of the database alone cannot."""
    return salted_hmac("studio token", str(seed), algorithm="sha256").hexdigest()[:TOKEN_LENGTH]


def new_code() -> str:
    return "".join(secrets.choice(PSEUDONYM_LETTERS) for _ in range(CODE_LENGTH)).upper()


class Invitation(models.Model):
    """A link that lets people join. Ending it does not stop those who have joined."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="invitations")
    label = models.CharField(max_length=100, blank=True)
    shared = models.BooleanField("for shared computers", default=False)
    seed = models.UUIDField(default=uuid.uuid4, editable=False)
    token_digest = models.CharField(max_length=64, unique=True, editable=False)
    expires = models.DateTimeField(null=True, blank=True)
    revoked = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.label or f"Link of {timezone.localdate(self.created):%-d %b %Y}"

    def save(self, **options: Any) -> None:
        self.token_digest = self.token_digest or digest(derived_token(self.seed))
        super().save(**options)

    @property
    def token(self) -> str | None:
        """None once the secret key has changed. The link then still works, but cannot be shown."""
        token = derived_token(self.seed)
        return token if digest(token) == self.token_digest else None

    @property
    def is_open(self) -> bool:
        return not self.revoked and (self.expires is None or timezone.now() < self.expires)


class PersonalCode(models.Model):
    """Tells an owner whether a named person has finished. It gives access to nothing."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="personal_codes")
    name = models.CharField(max_length=100)
    code = models.CharField(max_length=CODE_LENGTH, default=new_code)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "code"], name="one_code_per_study")]

    def __str__(self) -> str:
        return self.name


class Contributor(models.Model):
    """A speaker who records in the browser."""

    speaker = models.OneToOneField(Speaker, models.CASCADE, related_name="contributor")
    invitation = models.ForeignKey(Invitation, models.SET_NULL, null=True, related_name="contributors")
    code = models.ForeignKey(PersonalCode, models.SET_NULL, null=True, related_name="contributors")
    token_digest = models.CharField(max_length=64, unique=True, help_text="Of the private link.")
    ticket_digest = models.CharField(max_length=64, unique=True, help_text="Of the right to upload.")

    token: str
    """Known only during a request that presented it."""

    def __str__(self) -> str:
        return self.speaker.pseudonym

    @property
    def study(self) -> Study:
        return self.speaker.study

    @property
    def recordings(self) -> RecordingQuerySet:
        """What this person recorded, wherever curators have filed it since."""
        return Recording.objects.filter(sitting__speaker=self.speaker_id)

    @property
    def ticket(self) -> str:
        """Lets a browser add takes and read nothing, so it may stay on a shared computer with unsent ones."""
        return f"{self.study.folder.hex}.{self.speaker.pseudonym}.{digest(f'upload {self.token}')}"

    @property
    def gets_feedback(self) -> bool:
        return self.study.feedback and self.speaker.consent_analysis


class Consent(models.Model):
    """What a contributor agreed to, and when. A change adds a row."""

    contributor = models.ForeignKey(Contributor, models.CASCADE, related_name="consents")
    analysis = models.BooleanField()
    release = models.BooleanField()
    version = models.PositiveIntegerField()
    text = models.TextField()
    licence = models.CharField(max_length=200, blank=True)
    when = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.contributor}, version {self.version}"


class WordRequest(models.Model):
    """A curator's wish for more takes of a word. Takes that are newer than it fulfil it."""

    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="word_requests")
    transcript = models.CharField(max_length=1000)
    takes = models.PositiveSmallIntegerField()
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.transcript} from {self.speaker}"
