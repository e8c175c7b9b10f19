"""Stored results, which are the library's `Result` read from rows."""

# The interface declares attributes, which a row works out when they are read and nobody assigns.
# mypy: disable-error-code="override"

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, Self

from django.db import models
from django.db.models.functions import Cast

from recognizer.data.scoring import Prediction, Tally
from recognizer.evaluation import result as interface
from recognizer.evaluation.protocols import Protocol
from recognizer.evaluation.provenance import COMPUTED, Acoustics, FrozenDataset, Origin
from recognizer.evaluation.result import Counts, SpeakerTests, TestedRows
from recognizer.evaluation.settings import Settings
from recognizer.systems.recipes import PRESETS
from recognizer.systems.system import System
from speechlab.corpus.models import Speaker
from speechlab.experiments.models.runs import Run, Step, Unit

WITHDRAWN = "<withdrawn>"
SPEAKERS_AT_ONCE = 50
"""Sorting more predictions than theirs is slow in the database."""
_COUNTS = ("words", "errors", "untested", "tested")
SUMMED = [*_COUNTS, "speakers_tested", "seconds", "notes", "facts", "counts", "by_speaker"]


class Score(models.Model):
    """One speaker's predictions under one condition. Use `defer` for the large fields.

    They belong to the unit that computed them, which runs share, or else to the one result that brought them.
    """

    unit = models.ForeignKey(Unit, models.CASCADE, null=True, related_name="scores", db_index=False)
    result = models.ForeignKey("Result", models.CASCADE, null=True, related_name="own_scores")
    condition = models.PositiveIntegerField()
    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="scores")
    name = models.CharField(max_length=200)
    words = models.PositiveIntegerField()
    errors = models.PositiveIntegerField()
    tested = models.PositiveIntegerField(help_text="Recordings, like `untested`.")
    untested = models.PositiveIntegerField()
    counts = models.JSONField(help_text="The speaker's tally, with the confusion matrix.")
    mistakes = models.JSONField(help_text="Errors by recording id, for the recordings that have any.")
    rows = models.JSONField(help_text="A prediction per recording.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["unit", "condition", "speaker"], name="one_score_each")
        ]

    def __str__(self) -> str:
        return f"{self.errors} errors in {self.words} words of {self.name}"

    @property
    def tally(self) -> Tally:
        return Tally.from_dict(self.counts)

    def read(self, name: str = "") -> list[Prediction]:
        return [
            Prediction(
                pk,
                name or self.name,
                tuple(said.split()),
                tuple(heard.split()),
                untested,
                template,
                None,
                *costs,
            )
            for pk, said, heard, untested, template, *costs in self.rows
        ]

    def write(self, predictions: list[Prediction], tally: Tally) -> None:
        self.words, self.errors, self.untested = tally.words, tally.errors, tally.untested
        self.tested = len(predictions) - tally.untested
        self.counts = {name: counts for name, counts in vars(tally).items() if counts}
        wrong = (p for p in predictions if p.words != p.reference and not p.untested)
        self.mistakes = {p.recording: p.errors for p in wrong}
        details = attrgetter("untested", "template", "cost", "runner_up", "runner_up_cost", "score")
        self.rows = [
            [p.recording, " ".join(p.reference), " ".join(p.words), *details(p)] for p in predictions
        ]


class ResultQuerySet(models.QuerySet["Result"]):
    def brief(self) -> Self:
        """Leave out the large fields, which a list of results has no use for."""
        return self.defer("counts", "by_speaker", "facts")


class Result(interface.Result, models.Model):  # noqa: DJ008
    """Its counts are filled when the run finishes or is cancelled. Until then `results_of` adds them up."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="results")
    position = models.PositiveIntegerField()
    row = models.PositiveIntegerField(help_text="The number of its system in the run.")
    condition = models.PositiveIntegerField(help_text="The number of its acoustic condition in the run.")
    name = models.TextField(blank=True, default="", help_text="Of a system that is known only by its name.")
    features = models.TextField()
    matcher = models.TextField()
    protocol_spec = models.TextField()
    endpoints = models.TextField()
    recipe = models.TextField(blank=True, help_text="The preset that the feature and matcher came from.")
    asked = models.BooleanField(default=True, help_text="False if it only stands beside an adapted result.")
    unadapted_position = models.PositiveIntegerField(null=True)
    noise = models.TextField(blank=True)
    snr = models.FloatField(null=True, blank=True)
    adapted = models.BooleanField(help_text="Whether it normalises by the test speaker's audio.")
    words = models.PositiveIntegerField(default=0)
    errors = models.PositiveIntegerField(default=0)
    tested = models.PositiveIntegerField(default=0, help_text="Recordings, like `untested`.")
    untested = models.PositiveIntegerField(default=0)
    speakers_tested = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0, help_text="CPU time spent matching.")
    notes = models.JSONField(default=list)
    facts = models.JSONField(default=list)
    counts = models.JSONField(default=dict, help_text="The tally over all speakers.")
    by_speaker = models.JSONField(default=dict, help_text="Words, errors and untested, by speaker id.")

    objects = ResultQuerySet.as_manager()
    renaming: Mapping[str, str] | None = None
    """If set, the names that speakers go by in place of those that the run froze."""

    class Meta:
        ordering = ["run_id", "position"]
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="one_result_per_position")]

    @property
    def origin(self) -> Origin:
        return self.run.origin

    @cached_property
    def system(self) -> System | None:
        return (
            System.stored(self.features, self.matcher, self.endpoints, self.recipe) if self.features else None
        )

    @property
    def protocol(self) -> Protocol | None:
        return Protocol.stored(self.protocol_spec) if self.protocol_spec else None

    @property
    def own_settings(self) -> Settings:
        """Its run's settings, narrowed to its own system and protocol."""
        settings = replace(self.run.settings, protocol=self.protocol_spec)
        if self.recipe and self.asked:
            return replace(settings, preset=self.recipe, features=(), matchers=())
        parts: dict[str, Any] = {"features": self.features, "matchers": self.matcher}
        return replace(settings, preset=None, endpoints=self.endpoints, **parts)

    @cached_property
    def title(self) -> str:
        """One that only stands beside an adapted preset is named after that preset."""
        if not self.asked:
            adapted = self.run.results.filter(unadapted_position=self.position).exclude(recipe="")
            if recipe := adapted.values_list("recipe", flat=True).first():
                return f"{PRESETS[recipe].title} without adaptation"
        return super().title

    @cached_property
    def acoustics(self) -> Acoustics:
        snr = int(self.snr) if self.snr is not None and float(self.snr).is_integer() else self.snr
        settings = self.run.settings
        return Acoustics(self.noise or None, snr, settings.channel, tuple(sorted(settings.training_noise)))

    @property
    def dataset(self) -> FrozenDataset:
        return self.run.dataset

    @property
    def partial(self) -> bool:
        return self.row in self.run.unfinished_rows

    @property
    def identity(self) -> Hashable:
        """Only erasure changes a whole result, and it raises the generation."""
        return self.pk, self.run.created, self.run.generation

    @property
    def steps(self) -> models.QuerySet[Step]:
        """Another run may finish a shared unit after this one was cancelled, which then does not count."""
        steps = Step.objects.filter(run=self.run_id, system=self.row)
        return steps.exclude(run__status=Run.Status.CANCELLED, unit__finished__gt=models.F("run__finished"))

    @property
    def scores(self) -> models.QuerySet[Score]:
        """One per speaker; while the run is under way, those that are there so far."""
        return self._scores([self])

    def _scores(self, results: Iterable[Self]) -> models.QuerySet[Score]:
        if self.origin is not COMPUTED:
            return Score.objects.filter(result__in=results)
        conditions = [result.condition for result in results]
        return Score.objects.filter(unit__in=self.steps.values("unit"), condition__in=conditions)

    @cached_property
    def total(self) -> Tally:
        return self._tally(self.counts)

    @cached_property
    def speakers(self) -> dict[str, Tally]:
        return {
            self._name(name): self._tally(counts)
            for name, counts in self.scores.values_list("name", "counts")
        }

    @cached_property
    def speaker_counts(self) -> dict[int, list[int]]:
        return dict(zip(map(int, self.by_speaker), self.by_speaker.values(), strict=True))

    def counts_of(self, speaker: int | None) -> Counts:
        """A page that shows a few speakers under every system has no need for all of `speaker_counts`."""
        return super().counts_of(None) if speaker is None else Counts(*self.by_speaker.get(str(speaker), ()))

    @property
    def predictions(self) -> Iterator[Prediction]:
        for score in self.scores.only("name", "rows").order_by("name").iterator(20):
            yield from score.read(self._name(score.name))

    def _name(self, frozen: str) -> str:
        return frozen if self.renaming is None else self.renaming[frozen]

    def _tally(self, counts: Mapping[str, Any]) -> Tally:
        tally = Tally.from_dict(counts)
        if self.renaming is None:
            return tally
        return replace(tally, speaker_confusion=renamed_confusion(tally, self.renaming))

    @cached_property
    def unadapted(self) -> "Result | None":
        if self.unadapted_position is None:
            return None
        return next(iter(results_of(self.run, position=self.unadapted_position)), None)

    @property
    def as_collected(self) -> "Result | None":
        if (run := self.run.as_collected) == self.run:
            return self if self.origin.repeatable else None
        if run.status != Run.Status.DONE:
            return None
        if (key := ("brief", self.condition)) not in run.results_read:
            run.results_read[key] = {
                r.position: r for r in run.results.filter(condition=self.condition).brief()
            }
        return run.results_read[key].get(self.position)

    @property
    def siblings(self) -> list["Result"]:
        if (key := ("siblings", self.condition)) not in self.run.results_read:
            self.run.results_read[key] = results_of(self.run, condition=self.condition)
        return self.run.results_read[key]

    @property
    def across_conditions(self) -> list["Result"]:
        """Until the run has ended they lack their counts."""
        return list(self.run.results.filter(row=self.row).brief())

    def mistakes(self, *others: Self) -> Mapping[str, int]:
        return _mistakes_in_noise((self, *others), self.identity) if others else _mistakes([self])

    def speaker_tests(self) -> dict[int, SpeakerTests]:
        frozen = {speaker: own for speaker, *own in self.run.snapshots.values_list("speaker", "pk", "size")}
        found = {}
        for speaker, words, tested, text in self.scores.values_list(
            "speaker", "words", "tested", _text("mistakes")
        ):
            snapshot, size = frozen.get(speaker, (None, None))
            found[speaker] = SpeakerTests(words, tested, _parsed(text), snapshot, tested == size)
        return found

    def transcripts(self, speakers: set[int]) -> Iterator[tuple[int, TestedRows]]:
        ids = (
            [pk for speaker, pk in sorted(self.scores.values_list("speaker", "pk")) if speaker in speakers]
            if speakers
            else []
        )
        scores = Score.objects.values_list("speaker", _text("rows"))
        for first in range(0, len(ids), SPEAKERS_AT_ONCE):
            for speaker, text in sorted(scores.filter(pk__in=ids[first : first + SPEAKERS_AT_ONCE])):
                yield speaker, {row[0]: row for row in _parsed(text) if not row[3]}

    def line_ids(self) -> dict[str, str]:
        return self.run.line_ids

    def add_up(self, *, confusions: bool) -> None:
        """Fill in the counts so far, unsaved. Without `confusions` it is quick enough to poll."""
        rows = list(self.scores.values_list("speaker", *_COUNTS))
        self.by_speaker = {str(speaker): counts[:3] for speaker, *counts in rows}
        self.speakers_tested = sum(bool(words) for _, words, *_ in rows)
        for column, name in enumerate(_COUNTS, start=1):
            setattr(self, name, sum(row[column] for row in rows))
        if confusions:
            self.counts = vars(
                Tally.total(map(Tally.from_dict, self.scores.values_list("counts", flat=True)))
            )


def results_of(run: Run, *, confusions: bool = False, facts: bool = False, **filters: Any) -> list[Result]:
    """Return results with their counts, which for an unfinished run are the counts so far."""
    unread = [name for name, wanted in {"counts": confusions, "facts": facts}.items() if not wanted]
    results = list(run.results.filter(**filters).defer(*unread))
    if not run.is_summed:
        summed_results(run, results, confusions=confusions)
    by_position = {result.position: result for result in results}
    for result in results:
        if result.unadapted_position in by_position:
            result.unadapted = by_position[result.unadapted_position]
    return results


def summed_results(run: Run, results: list[Result], *, confusions: bool = True) -> list[Result]:
    """Add up some of a run's results, unsaved. Only with `confusions` do they get times, notes and facts."""
    outcomes: dict[int, list[Any]] = {}
    for result in results:
        result.add_up(confusions=confusions)
        if not confusions or run.origin is not COMPUTED:
            continue
        if result.row not in outcomes:
            finished = result.steps.exclude(unit__finished=None).order_by("position")
            outcomes[result.row] = list(finished.values_list("unit__outcomes", flat=True))
        parts = [each[result.condition] for each in outcomes[result.row]]
        result.seconds = sum(part["seconds"] for part in parts)
        result.notes = sorted({note for part in parts for note in part["notes"]})
        result.facts = [facts for part in parts for facts in part["facts"]]
    return results


def renamed_confusion(tally: Tally, renaming: Mapping[str, str]) -> defaultdict[str, Counter[str]]:
    """Return a tally's speaker confusion under other names. Anyone whom the run has lost is withdrawn."""
    renamed: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for speaker, row in tally.speaker_confusion.items():
        for other, count in row.items():
            renamed[renaming.get(speaker, WITHDRAWN)][renaming.get(other, WITHDRAWN)] += count
    return renamed


def _text(field: str) -> Cast:
    """Read JSON as text, since the standard parser is slow for 100,000 recordings."""
    return Cast(field, models.TextField())


def _parsed(text: str) -> Any:
    from pydantic_core import from_json

    return from_json(text)


def _mistakes(results: Sequence[Result]) -> Counter[str]:
    erring = results[0]._scores(results).filter(errors__gt=0).values_list(_text("mistakes"), flat=True)
    errors: Counter[str] = Counter()
    for own in _parsed(f"[{','.join(erring)}]"):
        errors.update(own)
    return errors


@lru_cache(maxsize=128)
def _mistakes_in_noise(results: tuple[Result, ...], identity: Hashable) -> Counter[str]:
    """Remember one system's errors over several conditions, since each chart of a page asks again."""
    return _mistakes(results)
