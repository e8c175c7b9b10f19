import secrets
import uuid
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.dispatch import Signal
from django.utils import timezone
from django.utils.text import slugify

from recognizer.data.vocabulary import PRESETS, Vocabulary, Word
from recognizer.quantities import RATE, Seconds, Span, Words
from speechlab.corpus import identity
from speechlab.corpus.terms import DEFAULT_CONSENT, terms_digest

IDS_PER_QUERY = 500
PSEUDONYM_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that look alike

terms_changed = Signal()
"""Sent with `study`, inside the transaction that saves another consent text or licence."""


def words_as_json(words: Any) -> list[dict[str, Any]]:
    return [{"label": word.label, "prompt": word.prompt, "aliases": list(word.aliases)} for word in words]


def english_digits() -> list[dict[str, Any]]:
    return words_as_json(PRESETS["en"].words)


def new_pseudonym() -> str:
    return "".join(secrets.choice(PSEUDONYM_LETTERS) for _ in range(8))


class Study(models.Model):
    slug = models.SlugField(max_length=60, unique=True)
    title = models.CharField(max_length=200)
    folder = models.UUIDField(default=uuid.uuid4, editable=False, unique=True)
    words = models.JSONField(default=english_digits, help_text="Each has a label, a prompt and aliases.")
    language = models.CharField(max_length=35, blank=True, help_text="A language tag, such as en or ar.")
    takes = models.PositiveSmallIntegerField("takes per word", default=5)
    sittings = models.PositiveSmallIntegerField(default=1)
    strings = models.PositiveSmallIntegerField("word strings per sitting", default=0)
    string_length = models.PositiveSmallIntegerField("words per string", default=4)
    instructions = models.TextField(blank=True)
    consent_text = models.TextField(blank=True)
    consent_version = models.PositiveIntegerField(default=1, editable=False)
    contact = models.CharField(max_length=300, blank=True, help_text="Who runs it, and how to reach them.")
    licence = models.CharField(max_length=200, blank=True)
    credit = models.TextField(blank=True, help_text="Who made any imported audio. Exports repeat it.")
    details_asked = models.JSONField(default=list, blank=True)
    feedback = models.BooleanField("show contributors their results", default=True)
    synthetic = models.BooleanField("holds synthetic speech", default=False)
    revision = models.PositiveBigIntegerField(default=0, editable=False)
    erasures = models.PositiveBigIntegerField(
        default=0, editable=False, help_text="Rises whenever recordings or their files are deleted."
    )
    created = models.DateTimeField(default=timezone.now, editable=False)

    # What the reader may do. `access.study_for` sets these.
    can_run: bool
    can_curate: bool
    can_manage: bool

    class Meta:
        ordering = ["title"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def save(self, **options: Any) -> None:
        """Save the study. Another consent text or licence makes a new version of its terms."""
        if self._state.adding:
            super().save(**options)
            return
        # The counters move only by their own updates; a stale copy must not move them back.
        every = {field.name for field in self._meta.concrete_fields} - {"id", "revision", "erasures"}
        fields = every if options.get("update_fields") is None else set(options["update_fields"])
        with transaction.atomic():
            stored = Study.objects.select_for_update(no_key=True).get(pk=self.pk)
            if changed := bool(fields & {"consent_text", "licence"}) and stored.terms != self.terms:
                self.consent_version = stored.consent_version + 1
                fields.add("consent_version")
            options["update_fields"] = fields
            super().save(**options)
            if changed:
                terms_changed.send(Study, study=self)

    @classmethod
    def free_slug(cls, title: str) -> str:
        stem = slugify(title)[:50].strip("-") or "study"
        slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(slug for slug in slugs if not cls.objects.filter(slug=slug).exists())

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(Word(w["label"], w["prompt"], tuple(w["aliases"])) for w in self.words)

    @property
    def labels(self) -> list[str]:
        return [word["label"] for word in self.words]

    @property
    def terms_text(self) -> str:
        return self.consent_text or DEFAULT_CONSENT

    @property
    def terms(self) -> str:
        """The digest of the present consent text and licence."""
        return terms_digest(self.folder, self.consent_text, self.licence)


class Role(models.IntegerChoices):
    """Each role may do all that those listed before it may. The stored numbers give no order."""

    VIEWER = 1
    STUDENT = 4
    CURATOR = 2
    OWNER = 3

    def includes(self, other: int) -> bool:
        """Return whether this role has every right of the other."""
        return Role.values.index(self) >= Role.values.index(other)


class Membership(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role_per_study")]

    def __str__(self) -> str:
        return f"{self.user} in {self.study}"


class Speaker(models.Model):
    """A person whose voice the study holds. `admission` creates speakers.

    The two consent columns say what holds today, under the present terms and with any merge. They follow
    from the person's decisions, and only `consent.project` writes them. An unsaved speaker stands for
    someone whom only the record knows, such as a person whose import was undone.
    """

    DETAILS = ("gender", "age", "accent")

    study = models.ForeignKey(Study, models.CASCADE, related_name="speakers")
    name = models.CharField(max_length=200, help_text="As imported, or a contributor's pseudonym.")
    name_digest = models.CharField(max_length=identity.DIGEST_LENGTH, default="", editable=False)
    person = models.CharField(
        max_length=identity.DIGEST_LENGTH,
        default="",
        editable=False,
        help_text="Their key in the record of decisions. It outlives this row, and passes to their next.",
    )
    pseudonym = models.CharField(max_length=20, default=new_pseudonym, editable=False)
    contributes = models.BooleanField("records in the browser", default=False, editable=False)
    details = models.JSONField(default=dict, blank=True)
    consent_analysis = models.BooleanField(default=True)
    consent_release = models.BooleanField(default=False)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="merged")
    created = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_name_per_study"),
            models.UniqueConstraint(fields=["study", "pseudonym"], name="one_pseudonym_per_study"),
        ]
        indexes = [models.Index(fields=["study", "name_digest"]), models.Index(fields=["study", "person"])]

    def __str__(self) -> str:
        return self.name

    def save(self, **options: Any) -> None:
        self.name_digest = identity.name_digest(self.study.folder, self.name)
        self.person = self.person or identity.person_key(self.study.folder, self.pseudonym)
        super().save(**options)


class WordRequest(models.Model):
    """A curator's wish for more takes of a word. Takes that are newer than it fulfil it."""

    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="requested_words")
    transcript = models.CharField(max_length=1000)
    takes = models.PositiveSmallIntegerField()
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.transcript} from {self.speaker}"


class Import(models.Model):
    """One import into a study, which can be undone as a whole. It names no file and no person."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="imports")
    created = models.DateTimeField(default=timezone.now, editable=False)
    added = models.JSONField(default=dict, help_text="The words and credit that it added to the study.")

    def __str__(self) -> str:
        return f"import {self.pk}"


class Sitting(models.Model):
    """One speaker at one time on one device. It stays with its speaker when they are merged into another."""

    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="sittings")
    name = models.CharField(max_length=200, blank=True, help_text="Cross-sitting tests compare by this.")
    device = models.CharField(max_length=100, blank=True)
    capture = models.JSONField(default=dict, blank=True, help_text="What the browser reported.")
    started = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name or f"sitting {self.pk}"


class RecordingQuerySet(models.QuerySet["Recording"]):
    def current(self) -> "RecordingQuerySet":
        """Preprocessed, and not replaced by a redo."""
        return self.filter(state=Recording.State.READY, superseded=False)

    def accepted(self) -> "RecordingQuerySet":
        """The dataset as curated: a recording counts, flagged or not, until someone rejects it."""
        return self.current().exclude(status=Recording.Status.REJECTED)

    def analysable(self) -> "RecordingQuerySet":
        """What a recogniser may hear."""
        return self.accepted().consenting()

    def consenting(self) -> "RecordingQuerySet":
        """Those whose speakers agree to analysis, whatever a curator has decided."""
        return self.filter(
            speaker__consent_analysis=True, sitting__speaker__consent_analysis=True, held_from_analysis=False
        )

    def in_chunks(self, ids: Iterable[int]) -> Iterator["RecordingQuerySet"]:
        """The rows with these ids, however many there are."""
        ids = list(ids)
        for first in range(0, len(ids), IDS_PER_QUERY):
            yield self.filter(pk__in=ids[first : first + IDS_PER_QUERY])

    def collected(self) -> "RecordingQuerySet":
        """The dataset as it was before curators or recognition had any say."""
        return self.filter(state=Recording.State.READY, collected=True)


class Recording(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        READY = "ready"
        UNUSABLE = "unusable"

    class Status(models.TextChoices):
        UNREVIEWED = "unreviewed"
        ACCEPTED = "accepted"
        REJECTED = "rejected"

    study = models.ForeignKey(Study, models.CASCADE, related_name="recordings")
    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="recordings")
    sitting = models.ForeignKey(Sitting, models.CASCADE, related_name="recordings")
    transcript = models.CharField(max_length=1000, help_text="Labels, separated by spaces.")
    original_transcript = models.CharField(max_length=1000, editable=False)
    take = models.PositiveBigIntegerField()
    source_path = models.TextField(blank=True, editable=False)
    split = models.CharField(max_length=5, blank=True, editable=False, help_text="As its corpus gave it.")
    imported_with = models.ForeignKey(
        Import, models.SET_NULL, null=True, editable=False, related_name="recordings"
    )
    prompt = models.TextField(blank=True, editable=False, help_text="What the speaker was asked to say.")
    prompted_by = models.CharField(
        max_length=30, blank=True, editable=False, help_text="Text, picture or speech, separated by spaces."
    )
    client_id = models.UUIDField(null=True, blank=True, unique=True, editable=False)
    created = models.DateTimeField(default=timezone.now, editable=False)

    # The original file.
    sha256 = models.CharField(max_length=64, editable=False)
    size = models.PositiveIntegerField(editable=False)
    container = models.CharField(max_length=50, blank=True, editable=False)
    rate = models.PositiveIntegerField(default=0, editable=False)
    channels = models.PositiveSmallIntegerField(default=0, editable=False)

    # The long recording that it was cut from, if any.
    source_sha256 = models.CharField(max_length=64, blank=True, editable=False)
    source_start = models.FloatField(default=0, editable=False, help_text="In seconds.")

    # A refusal that came with it from an earlier speaker. See `consent.hold`.
    held_from_analysis = models.BooleanField(default=False, editable=False)
    held_from_release = models.BooleanField(default=False, editable=False)

    # What preprocessing found. Positions count samples of the telephone-band audio.
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, editable=False)
    problem = models.TextField(blank=True, editable=False)
    fingerprint = models.CharField(max_length=64, blank=True, editable=False)
    length = models.PositiveIntegerField(default=0, editable=False)
    start = models.PositiveIntegerField(default=0, editable=False)
    end = models.PositiveIntegerField(default=0, editable=False)
    level = models.FloatField(null=True, editable=False)
    clipping = models.FloatField(null=True, editable=False)
    snr = models.FloatField(null=True, editable=False)
    bandwidth = models.FloatField(null=True, editable=False)
    flags = models.CharField(max_length=200, blank=True, editable=False, help_text="Separated by spaces.")

    # What people decided.
    status = models.CharField(max_length=10, choices=Status, default=Status.UNREVIEWED)
    reject_reason = models.CharField(max_length=200, blank=True)
    crop_start = models.PositiveIntegerField(null=True, blank=True)
    crop_end = models.PositiveIntegerField(null=True, blank=True)
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, editable=False, related_name="redos")
    superseded = models.BooleanField(default=False, editable=False)
    collected = models.BooleanField(default=True, editable=False)
    version = models.PositiveIntegerField(default=0, editable=False, help_text="Rises with every edit.")

    objects = RecordingQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["study", "sha256"]),
            models.Index(fields=["study", "state", "superseded", "status", "speaker", "transcript"]),
        ]

    def __str__(self) -> str:
        return f"{self.transcript}, take {self.take}"

    @property
    def words(self) -> Words:
        return tuple(self.transcript.split(" "))

    @property
    def flag_list(self) -> list[str]:
        return self.flags.split()

    @property
    def crop(self) -> Span | None:
        return None if self.crop_start is None or self.crop_end is None else (self.crop_start, self.crop_end)

    @property
    def span(self) -> Span:
        """Where the speech is: a person's crop, or else the automatic endpoints."""
        return self.crop or (self.start, self.end)

    @property
    def duration(self) -> Seconds:
        return self.length / RATE


class Noise(models.Model):
    """A noise file that runs of this study can mix in. Its name never comes to mean other audio."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="noises")
    name = models.CharField(max_length=200)
    sha256 = models.CharField(max_length=64, editable=False)
    fingerprint = models.CharField(max_length=64, editable=False)
    length = models.PositiveIntegerField(editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_noise_per_name")]

    def __str__(self) -> str:
        return self.name


class Release(models.Model):
    """A named version of the dataset. Only erasure changes it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="releases")
    name = models.CharField(max_length=60)
    notes = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now, editable=False)
    erased = models.PositiveIntegerField(default=0, editable=False, help_text="Recordings erased since.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_release_per_name")]

    def __str__(self) -> str:
        return self.name


class ReleaseItem(models.Model):
    """A recording as it stood at a release."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="items")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="release_items")
    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="+")
    transcript = models.CharField(max_length=1000)
    take = models.PositiveBigIntegerField()
    crop_start = models.PositiveIntegerField(null=True, blank=True)
    crop_end = models.PositiveIntegerField(null=True, blank=True)
    reviewed = models.BooleanField(default=False, help_text="A curator had accepted it.")
    split = models.CharField(max_length=5, default="train", help_text="Train, dev or test.")

    def __str__(self) -> str:
        return f"{self.transcript}, take {self.take}"


class Decision(models.Model):
    """One entry in the append-only record of what people decided. Only `record` writes these.

    It outlives the speaker and the study, so it refers to both without a foreign key, and holds no name.
    """

    class Kind(models.TextChoices):
        CONSENT = "consent"
        NAMING = "naming", "Change of name"
        VOID = "void", "Request that was never saved"
        ERASURE = "erasure", "Erasure of takes"
        WITHDRAWAL = "withdrawal"
        DELETION = "deletion", "Deletion of the study"

    study_folder = models.UUIDField()
    person = models.CharField(max_length=identity.DIGEST_LENGTH, blank=True, help_text="Of who spoke.")
    kind = models.CharField(max_length=10, choices=Kind)
    when = models.DateTimeField(default=timezone.now)

    # Of a consent.
    analysis = models.BooleanField(default=False)
    release = models.BooleanField(default=False)
    licence = models.CharField(max_length=200, blank=True)
    version = models.PositiveIntegerField(default=0, help_text="Of the study's terms.")
    terms = models.CharField(
        max_length=identity.DIGEST_LENGTH, blank=True, help_text="Empty if the team stated the consent."
    )
    wording = models.CharField(max_length=identity.DIGEST_LENGTH, blank=True, help_text="Of what they read.")

    class Meta:
        ordering = ["when", "pk"]
        indexes = [models.Index(fields=["study_folder", "person", "when"])]

    def __str__(self) -> str:
        return f"{self.kind} on {self.when:%Y-%m-%d}"


class Mark(models.Model):
    """The digest of a name, an audio file or an upload that a decision covers, by which it is known again."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="marks")
    digest = models.CharField(max_length=identity.DIGEST_LENGTH, db_index=True)

    def __str__(self) -> str:
        return f"mark {self.pk}"


class Wording(models.Model):
    """The words that people read when they agreed, kept once for all the decisions that refer to them."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="wordings")
    digest = models.CharField(max_length=identity.DIGEST_LENGTH, unique=True)
    text = models.TextField()

    def __str__(self) -> str:
        return f"wording {self.pk}"
