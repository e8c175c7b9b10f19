"""What every result can say of itself, whether `evaluate` has just made it or a database holds it."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizer.data.scoring import Prediction, Tally
from recognizer.errors import SpecError
from recognizer.evaluation.listeners import Agreement
from recognizer.evaluation.listening import StreamScores
from recognizer.evaluation.open_set import Detection, SavedDetection
from recognizer.evaluation.protocols import Listening, OpenSet, Protocol
from recognizer.evaluation.provenance import AS_COLLECTED, PEOPLE, SAVED, Acoustics, FrozenDataset, Origin
from recognizer.evaluation.settings import Setup, setup_fields
from recognizer.quantities import Seconds
from recognizer.statistics import Interval, wer_interval
from recognizer.systems.system import System

SpeakerKey = Any
"""A speaker's name in the library, and their id in a database, where names can change."""
TestedRows = dict[str, Sequence[str]]
"""Tested recordings by id. Each row starts with that id, then what was said and recognised as text."""

Details = Detection | StreamScores | Agreement
DETAILS: dict[type | Origin, type[Details]] = {
    OpenSet: Detection,
    Listening: StreamScores,
    SAVED: SavedDetection,
    PEOPLE: Agreement,
}
"""What a protocol or origin has besides the WER. Each has `key`, `of`, `to_dict` and a sentence as `str`."""


class Counts(NamedTuple):
    words: int = 0
    errors: int = 0
    untested: int = 0


class SpeakerTests(NamedTuple):
    """One speaker's part of a result, as pairing needs it."""

    words: int
    tested: int
    mistakes: Mapping[str, int]
    """Errors by recording id, for the recordings that have any."""
    source: Hashable
    """Equal where two results had the same recordings, labels and crops of the speaker. None if unknown."""
    whole: bool
    """Whether every one of those recordings was tested."""


class Result:
    """One system under one protocol and one acoustic condition.

    A subclass supplies the attributes, and the methods that raise NotImplementedError. Comparisons, rankings,
    descriptions and means over noise are built on these alone.
    """

    origin: Origin
    system: System | None
    """None if it is known only by its `name`."""
    name: str
    protocol: Protocol | None
    """None if the training happened elsewhere."""
    acoustics: Acoustics
    dataset: FrozenDataset
    position: int
    """Its place among the results of its evaluation."""
    adapted: bool
    """Whether it used the test speaker's other, unlabelled audio."""
    partial: bool
    """Whether it lacks some of its tests, because its run stopped or is still under way."""
    identity: Hashable
    """Changes whenever the predictions of a whole result do, so that what follows from them can be kept."""

    words: int
    errors: int
    tested: int
    """Recordings, like `untested`."""
    untested: int
    speakers_tested: int
    seconds: Seconds
    """CPU time spent matching."""
    notes: list[str]
    facts: list[dict[str, Any]]
    """What the stages said about each fit."""
    total: Tally
    speakers: dict[str, Tally]
    speaker_counts: Mapping[SpeakerKey, Sequence[int]]
    """The fields of each speaker's `Counts`, which are quicker to read than `speakers`."""
    predictions: Iterable[Prediction]

    unadapted: "Result | None"
    """For an adapted result, the same system with adaptation switched off."""
    as_collected: "Result | None"
    """The same test before curation, which may be this very result. None if there is none, or none yet."""
    siblings: Sequence["Result"]
    """The results of its evaluation under the same acoustics, itself included."""
    across_conditions: Sequence["Result"]
    """The results of its system under each acoustic condition of its evaluation, itself included."""

    def mistakes(self, *others: Any) -> Mapping[str, int]:
        """Return the errors by recording id, added to those of some `others` of `across_conditions`."""
        raise NotImplementedError

    def speaker_tests(self) -> dict[SpeakerKey, SpeakerTests]:
        raise NotImplementedError

    def transcripts(self, speakers: set[SpeakerKey]) -> Iterator[tuple[SpeakerKey, TestedRows]]:
        """Yield these speakers in the order of their keys. It is quicker than reading `predictions`."""
        raise NotImplementedError

    def line_ids(self) -> Mapping[str, str]:
        """Return each recording's id in transcript files, where the recordings have ids of their own."""
        return {}

    def __str__(self) -> str:
        return str(self.system) if self.system else self.name

    @property
    def title(self) -> str:
        """What pages call its system."""
        return self.system.title if self.system else f"{self.name} ({self.origin.name})"

    @property
    def setup(self) -> Setup:
        """Its system and protocol, for running them again. Raises SpecError if they are not known."""
        if not (self.system and self.protocol):
            raise SpecError(f"{self} {self.origin.limit}")
        return self.system, self.protocol

    @property
    def downloadable(self) -> bool:
        return self.origin.downloadable and bool(self.words)

    @property
    def counterparts(self) -> dict[str, "Result | None"]:
        """The results without which its WER could flatter, by name. One is None until it is finished."""
        found: dict[str, Result | None] = {"unadapted": self.unadapted} if self.unadapted else {}
        curated = self.dataset.name not in ("", AS_COLLECTED)
        return {**found, "as collected": self.as_collected} if curated and self.origin.repeatable else found

    @property
    def wer(self) -> float | None:
        return self.errors / self.words if self.words else None

    @property
    def milliseconds(self) -> float | None:
        """The CPU time spent matching, per word."""
        return 1000 * self.seconds / self.words if self.words else None

    def counts_of(self, speaker: SpeakerKey | None) -> Counts:
        """Return one speaker's counts, or with None everyone's."""
        if speaker is None:
            return Counts(self.words, self.errors, self.untested)
        return Counts(*self.speaker_counts.get(speaker, ()))

    @cached_property
    def tested_counts(self) -> tuple[tuple[SpeakerKey, ...], NDArray[np.int64], NDArray[np.int64]]:
        """The speakers who were tested, in order, then their words and their errors."""
        tested = {key: own for key, own in sorted(self.speaker_counts.items()) if own[0]}
        words, errors, _ = np.array(list(tested.values()), dtype=np.int64).reshape(-1, 3).T
        return tuple(tested), words, errors

    @cached_property
    def interval(self) -> Interval | None:
        """The WER with its 95% interval, or None if nothing was tested."""
        _, words, errors = self.tested_counts
        return wer_interval(errors, words)

    def interval_of(self, speakers: Iterable[SpeakerKey]) -> Interval | None:
        """Return the same for some of the speakers."""
        counts = list(map(self.counts_of, speakers))
        return wer_interval([own.errors for own in counts], [own.words for own in counts])

    @property
    def bit_rate(self) -> int | None:
        """The measured bit/s of a quantised feature, averaged over its folds."""
        rates = [facts["bit_rate"] for facts in self.facts if "bit_rate" in facts]
        return round(fmean(rates)) if rates else None

    @property
    def details_name(self) -> str:
        """What JSON and pages call its `details`, if it has any. This reads no prediction."""
        return kind.key if (kind := self._kind_of_details) else ""

    @property
    def _kind_of_details(self) -> type[Details] | None:
        return DETAILS.get(type(self.protocol) if self.protocol else self.origin)

    @cached_property
    def details(self) -> Details | None:
        """What it measures besides the WER."""
        return kind.of(self.predictions, self.facts) if (kind := self._kind_of_details) else None

    @property
    def detection(self) -> Detection | None:
        """Under `open-set`, or for a saved recogniser, the false accepts and misses at any threshold."""
        return self.details if isinstance(self.details, Detection) else None

    def setup_fields(self) -> dict[str, str]:
        """Return its system and protocol as files give them. Files name any other origin in their place."""
        if self.system and self.protocol:
            return setup_fields(self.system, self.protocol)
        origin = self.origin.name
        return {"features": self.name, "matcher": "", "protocol": origin, "endpoints": "", "recipe": origin}

    def to_dict(self) -> dict[str, Any]:
        acoustics, plain = self.acoustics, self.unadapted
        summary: dict[str, Any] = {**self.setup_fields(), "noise": acoustics.noise, "snr": acoustics.snr}
        summary |= self.total.to_dict()
        named = summary.pop("speaker_confusion")
        if named and self.protocol and self.protocol.scores_speaker:
            right = sum(row.get(speaker, 0) for speaker, row in named.items())
            total = sum(sum(row.values()) for row in named.values())
            summary |= {"speaker_accuracy": right / total, "speaker_confusion": named}
        if self.details:
            summary[self.details_name] = self.details.to_dict()
        return summary | {
            "speakers": {name: tally.headline() for name, tally in sorted(self.speakers.items())},
            "channel": acoustics.channel,
            "training_noise": list(acoustics.training_noise),
            "outside": bool(self.origin.training),
            "speaker_normalised": self.adapted,
            "unadapted": plain and plain.setup_fields() | plain.total.headline(),
            "notes": self.notes,
            "facts": self.facts,
        }

    def trn(self, side: str) -> Iterator[str]:
        """Yield the lines of sclite's transcript of `reference` or `words`, for the tested recordings."""
        own = self.line_ids()
        for number, prediction in trn_ids(self.predictions):
            if not prediction.untested:
                words = " ".join(_TRN_SYNTAX.sub("_", word) for word in getattr(prediction, side))
                yield f"{words} ({own.get(prediction.recording, number)})\n"


# sclite reads brackets, braces, slashes and @ as markup, and cuts the speaker from an id at - or _.
_TRN_SYNTAX = re.compile(r"[\s(){}/@;*]")


def trn_ids(predictions: Iterable[Prediction]) -> Iterator[tuple[str, Prediction]]:
    ordered = sorted(predictions, key=lambda p: (p.speaker, p.reference, len(p.recording), p.recording))
    for number, prediction in enumerate(ordered):
        speaker = re.sub(r"[\W_]", ".", prediction.speaker)
        yield f"{speaker}-{number:06d}", prediction
