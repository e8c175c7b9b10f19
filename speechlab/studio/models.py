import secrets
import uuid
from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from speechlab.common.tokens import digest
from speechlab.corpus.models import PSEUDONYM_LETTERS, Recording, RecordingQuerySet, Speaker, Study
from speechlab.studio.languages.language import MAX_TAG_LENGTH

CODE_LENGTH = 6
MAX_ID_LENGTH = 100
TOKEN_LENGTH = 20  # 80 bits, and short enough to type from a poster


def derived_token(seed: object) -> str:
    """Return a token that the secret key can make again, and a copy of the database alone cannot."""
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
    quota = models.PositiveIntegerField(null=True, blank=True, help_text="The most people who may join.")
    id_parameter = models.SlugField(
        blank=True, db_index=False, help_text="The part of the link that holds a participant's id."
    )
    completion_code = models.TextField(blank=True, help_text="A line for each sitting.")
    return_url = models.CharField(max_length=1000, blank=True, help_text="Where finished people are sent.")
    checks_words = models.BooleanField(default=True)

    def __str__(self) -> str:
        earlier = Invitation.objects.filter(study=self.study_id, created__lt=self.created)
        return self.label or f"Link {earlier.count() + 1}, made {timezone.localdate(self.created):%-d %b %Y}"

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

    @property
    def places_taken(self) -> int:
        """A platform replaces people who drop out, so those whom it sends count only once they finish."""
        return (self.completions if self.id_parameter else self.contributors).count()

    @property
    def is_full(self) -> bool:
        return self.quota is not None and self.places_taken >= self.quota

    @property
    def states_check(self) -> bool:
        """Whether it is for paid work, whose terms say that the words are checked."""
        return self.checks_words and bool(self.id_parameter or self.completion_code or self.return_url)

    def code_for(self, sitting: int) -> str:
        """Return a sitting's completion code. The last one serves for any further sittings."""
        codes = [line.strip() for line in self.completion_code.splitlines() if line.strip()]
        return codes[min(sitting, len(codes)) - 1] if codes else ""


class Completion(models.Model):
    """Says that a participant id finished a sitting, and nothing else. It outlasts their withdrawal."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="completions")
    invitation = models.ForeignKey(Invitation, models.SET_NULL, null=True, related_name="completions")
    participant_id = models.CharField(
        max_length=MAX_ID_LENGTH,
        blank=True,
        help_text="Once it is removed, the row only counts for the quota.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "participant_id"],
                condition=~models.Q(participant_id=""),
                name="one_completion_each",
            )
        ]

    def __str__(self) -> str:
        return f"completion {self.pk}"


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

    participant_id = models.CharField(max_length=MAX_ID_LENGTH, blank=True, db_index=True)
    word_check = models.JSONField(default=dict, help_text="The last result of `word_check.finding`.")

    told_of_check = models.BooleanField(
        default=False, help_text="Their terms said that their words are checked, whatever they ticked."
    )

    token = ""
    """It is known only during a request that presented it."""
    own_device = False
    """Whether that request came from a device that the contributor has called their own."""
    presence: dict[str, Any] | None = None
    """On any other device, what the page needs to show that they are still there."""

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
        secret = (
            digest(f"upload {self.token}") if self.token else derived_token(f"upload {self.token_digest}")
        )
        return f"{self.study.folder.hex}.{self.speaker.pseudonym}.{secret}"

    @property
    def gets_feedback(self) -> bool:
        return self.study.feedback and self.speaker.consent_analysis


class Translation(models.Model):
    """An owner's texts in one language. They take the place of any that SpeechLab has for it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="translations")
    language = models.CharField(max_length=MAX_TAG_LENGTH)
    texts = models.JSONField(default=dict, help_text="The forms of each text, by its English singular.")
    first = models.BooleanField("contributors start in this language", default=False)
    right_to_left = models.BooleanField("it is written from right to left", default=False)
    checked = models.BooleanField("someone who knows the language has checked every text", default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "language"], name="one_translation_each")]

    def __str__(self) -> str:
        return self.language


class PromptFile(models.Model):
    """A word's picture or spoken prompt, or the spoken version of a text on the joining page."""

    class Kind(models.TextChoices):
        PICTURE = "picture"
        SPEECH = "speech"
        READING = "reading"

    study = models.ForeignKey(Study, models.CASCADE, related_name="prompt_files")
    kind = models.CharField(max_length=10, choices=Kind)
    subject = models.CharField(max_length=200, help_text="A word's label, or the name of a text.")
    source_digest = models.CharField(max_length=64, help_text="Of the text that it was made for.")
    sha256 = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "kind", "subject"], name="one_file_per_slot")]

    def __str__(self) -> str:
        return f"{self.kind} of {self.subject}"
