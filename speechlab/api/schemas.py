"""What the API takes and gives. The OpenAPI schema is made from these."""

from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Schema
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from recognizer.data.vocabulary import MAX_WORDS
from recognizer.quantities import RATE
from recognizer.registry import MAX_SPEC_LENGTH
from recognizer.systems.system import MAX_SYSTEMS
from speechlab.corpus.models import Recording, Role

MAX_PAGE = 10_000
MAX_SPEAKERS_NAMED = 10_000


def _one_line(text: str) -> str:
    if any(ord(letter) < ord(" ") for letter in text):
        raise ValueError("it holds a control character")
    return text


def _text(longest: int, shortest: int = 1) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=shortest, max_length=longest)


Name = Annotated[str, _text(100), AfterValidator(_one_line)]
Title = Annotated[str, _text(200, 0), AfterValidator(_one_line)]
Text = Annotated[str, _text(2 * MAX_SPEC_LENGTH), AfterValidator(_one_line)]
Texts = Annotated[list[Text], Field(max_length=MAX_SYSTEMS)]


class Page(Schema):
    limit: int = Field(1000, ge=1, le=MAX_PAGE)
    offset: int = Field(0, ge=0, lt=2**31)

    def of(self, rows: Any) -> dict[str, Any]:
        return {"count": rows.count(), "items": list(rows[self.offset : self.offset + self.limit])}


class NewStudy(BaseModel):
    model_config = ConfigDict(extra="forbid")
    slug: Annotated[str, StringConstraints(pattern=r"^[-a-zA-Z0-9_]{1,60}$")]
    title: Title = ""
    words: list[Text] = Field([], max_length=MAX_WORDS, description="Labels. The digits 0-9 if empty.")
    licence: Title = ""


class WordOut(Schema):
    label: str
    prompt: str
    aliases: list[str]


class StudyOut(Schema):
    slug: str
    title: str
    role: Literal["viewer", "student", "curator", "owner"] = Field(description="Yours.")
    language: str
    words: list[WordOut]
    licence: str
    synthetic: bool

    @staticmethod
    def resolve_role(study: Any) -> str:
        return Role(study.role).label.lower()


class SpeakerOut(Schema):
    name: str
    pseudonym: str = Field(description="What exports call them.")
    details: dict[str, Any]
    consent_analysis: bool
    consent_release: bool = Field(description="Under the study's present terms.")
    accepted: int = Field(description="Recordings.")


class Speakers(Schema):
    count: int
    items: list[SpeakerOut]


class Upload(Schema):
    speaker: Name = Field(description="Created if the study has nobody of this name, in any case.")
    words: Text = Field(description="What was said: labels or aliases, separated by spaces.")
    consent: Literal["analysis", "release"] = Field(
        description="What the speaker agreed to: analysis alone, or public release as well."
    )
    sitting: Name = Field("1", description="Recordings made at one time on one device share this.")
    take: int | None = Field(None, ge=0, lt=2**31, description="The next free number by default.")


class RecordingFilter(Page):
    speaker: Name | None = None
    words: Text | None = None
    status: Literal["unreviewed", "accepted", "rejected"] | None = None


class RecordingOut(Schema):
    id: int
    speaker: str = Field(alias="speaker.name")
    sitting: str = Field(alias="sitting.name")
    words: list[str]
    take: int
    prompt: str = Field(description="What the speaker was asked to say. Empty if that is not known.")
    prompted_by: list[str] = Field(description="How they were asked: `text`, `picture` or `speech`.")
    state: Recording.State
    problem: str = Field(description="Why it is unusable, if it is.")
    status: Recording.Status
    superseded: bool
    flags: list[str] = Field(alias="flag_list")
    duration: float
    speech: list[float] = Field(description="Where the speech starts and ends, in seconds.")
    sha256: str
    created: datetime

    @staticmethod
    def resolve_prompted_by(recording: Recording) -> list[str]:
        return recording.prompted_by.split()

    @staticmethod
    def resolve_speech(recording: Recording) -> list[float]:
        return [sample / RATE for sample in recording.span]


class Recordings(Schema):
    count: int
    items: list[RecordingOut]


class Candidate(Schema):
    word: str
    cost: float = Field(description="Lower is better.")


class RecognitionOut(Schema):
    word: str | None = Field(description="Null when nothing is near enough to be sure of.")
    score: float | None = Field(description="The probability that the sound was the first candidate.")
    candidates: list[Candidate]


class NewRun(BaseModel):
    """The options of `manage.py evaluate`. With no features and no matchers, the recommended recipe."""

    model_config = ConfigDict(extra="forbid")
    title: Title = ""
    features: Texts = []
    matchers: Texts = []
    protocol: Text | None = None
    preset: Text | None = None
    endpoints: Text | None = None
    noise: Texts = Field([], description="Built-in conditions, such as `car` or `room`, or noise files.")
    snr: list[float | Name | None] = Field([], max_length=MAX_SYSTEMS, description="dB, or `clean`.")
    training_noise: Texts = []
    channel: Name = "none"
    seed: int = Field(0, ge=-(2**63), lt=2**63)
    speakers: list[Name] = Field([], max_length=MAX_SPEAKERS_NAMED, description="Everyone if empty.")
    release: Name | None = None


class WordToRecognise(Schema):
    speaker: Name
    preset: Name | None = Field(
        None, description="A recipe such as `pretrained`, in place of `mfcc` with `dtw`."
    )


class Transcripts(Schema):
    name: Name = Field(description="What results call the system.")
    speakers: list[Name] = Field([], max_length=MAX_SPEAKERS_NAMED, description="Everyone if empty.")
    release: Name | None = None
    split: Literal["train", "dev", "test"] | None = Field(None, description="Score only this split.")


class RunOut(Schema):
    id: int
    title: str
    status: Literal["queued", "running", "done", "failed", "cancelled"]
    error: str
    settings: dict[str, Any] = Field(alias="settings_json")
    automatic: bool
    outside: bool = Field(description="Its transcripts were imported, not computed.")
    out_of_date: bool
    recordings: int
    excluded: int = Field(description="Collected recordings that curation left out.")
    erased: int
    created: datetime
    finished: datetime | None

    @staticmethod
    def resolve_outside(run: Any) -> bool:
        return bool(run.origin.training)


class Runs(Schema):
    count: int
    items: list[RunOut]


class RunProgress(RunOut):
    progress: float = Field(description="From 0 to 1.")
    seconds_left: float | None


class SpeakerResult(BaseModel):
    words: int
    errors: int
    wer: float | None


class ResultOut(SpeakerResult):
    model_config = ConfigDict(extra="allow")
    features: str
    matcher: str
    protocol: str
    noise: str | None
    snr: float | None
    untested: int
    speakers: dict[str, SpeakerResult]
    confusion: dict[str, dict[str, int]] = Field(description="Said, then heard.")


class Results(BaseModel):
    results: list[ResultOut]


class ImportedResults(Results):
    run: int


class PredictionFilter(Page):
    speaker: Name | None = None
    errors_only: bool = False


class PredictionOut(Schema):
    recording: int
    speaker: str
    reference: list[str]
    words: list[str] = Field(description="What was recognised.")
    errors: int
    untested: str | None = Field(description="Why it was not tested, if it was not.")
    template: int | None = Field(description="The recording that won, for matchers that keep templates.")
    cost: float | None
    runner_up: str | None
    runner_up_cost: float | None


class Predictions(Schema):
    count: int
    items: list[PredictionOut]
