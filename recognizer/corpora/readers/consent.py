"""What a corpus's tables say of its speakers: their details, and what they agreed to."""

import re
from collections import defaultdict
from dataclasses import replace

from recognizer.corpora.readers.columns import ConsentError, Row
from recognizer.corpora.readers.labels import kept_name
from recognizer.corpora.readers.listing import DETAILS, Consent, Listing
from recognizer.data.speaker_names import speaker_key
from recognizer.errors import CorpusError

MAX_DETAIL_LENGTH = 100
NAMES_SHOWN = 8

_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "1.0"), True) | dict.fromkeys(
    ("no", "n", "false", "0", "0.0", ""), False
)
_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)
_PURPOSES = {"consent": Consent._fields, "consent_analysis": ("analysis",), "consent_release": ("release",)}


def details_of(row: Row) -> dict[str, str]:
    return {key: row[key] for key in DETAILS if 0 < len(row.get(key, "")) <= MAX_DETAIL_LENGTH}


class SpeakerFacts:
    """Collects rows about speakers. One `no` or blank cell outweighs any number of `yes`."""

    def __init__(self) -> None:
        self._details: dict[str, dict[str, str]] = defaultdict(dict)
        self._by_speaker: dict[str, dict[str, bool]] = defaultdict(dict)
        self._by_file: dict[str, dict[str, bool]] = defaultdict(dict)
        self._blank: set[str] = set()
        """The speaker, or else the file, of each blank answer."""
        self._nameless: dict[str, str] = {}
        """The place of each refusal that names a file and no speaker, by that file."""

    @property
    def names_speakers(self) -> bool:
        """Whether some row gives a named speaker's answer, which counts even without any of their files."""
        return bool(self._by_speaker)

    def add(self, row: Row, path: str | None, place: str) -> None:
        """Take in a row, whose file is at `path` if it names one. Raise `ConsentError` rather than guess."""
        speaker = row.get("speaker")
        if not path and _is_total(row):
            return
        if speaker and "file" not in row:
            self._details[_key(speaker)] |= details_of(row)
        for column in _PURPOSES.keys() & row.keys():
            if (answer := _ANSWERS.get(row[column].casefold())) is None:
                raise ConsentError(f"{place} has {row[column][:30]!r} under {column}; write yes or no")
            if not speaker and not path:
                if row[column] and not answer:
                    raise ConsentError(
                        f"{place} refuses consent, but names no speaker and no file that is here"
                    )
                continue
            if not row[column]:
                self._blank.add(speaker or path or "")
            said = dict.fromkeys(_PURPOSES[column], answer)
            if speaker:
                _merge(self._by_speaker[kept_name(speaker)], said)
            elif path and not answer:
                self._nameless[path] = place
            if path:
                _merge(self._by_file[path], said)

    def apply(self, listing: Listing) -> None:
        """Give the speakers of a settled listing their details and consent."""
        names = {
            _key(entry.speaker): entry.speaker
            for entry in {entry.speaker: entry for entry in listing.entries}.values()
        }
        if self._details:
            listing.entries = [
                replace(entry, details=self._details.get(_key(entry.speaker), {}) | entry.details)
                for entry in listing.entries
            ]
        answers: dict[str, dict[str, bool]] = defaultdict(dict)
        strangers = {}
        for speaker, said in self._by_speaker.items():
            if _key(speaker) not in names and not all(said.values()):
                strangers[speaker] = said
            _merge(answers[names.setdefault(_key(speaker), speaker)], said)
        for entry in listing.entries:
            if entry.path in self._by_file:
                _merge(answers[entry.speaker], self._by_file[entry.path])
        if lost := self._nameless.keys() - {entry.path for entry in listing.entries}:
            raise CorpusError(
                f"A table refuses consent for {min(lost)} ({self._nameless[min(lost)]}), whose speaker is "
                "not known. Name the speaker in that row."
            )
        unlisted = sorted({entry.speaker for entry in listing.entries} - answers.keys())
        if strangers and unlisted:
            raise CorpusError(
                f"A table says that {min(strangers)!r} refused consent, and no recording has that speaker, "
                f"while it says nothing of {unlisted[0]!r}. Name the speakers alike in both."
            )
        purposes = {purpose for said in answers.values() for purpose in said}
        listing.consent = {speaker: Consent(**said) for speaker, said in answers.items()}
        if purposes and unlisted:
            listing.consent |= dict.fromkeys(unlisted, Consent(**dict.fromkeys(purposes, False)))
        if silent := sorted(self._blank.union(unlisted if purposes else ())):
            shown = ", ".join(silent[:NAMES_SHOWN]) + (", …" if silent[NAMES_SHOWN:] else "")
            listing.notes.append(
                f"Where a table of consent leaves a speaker out or blank, that counts as no: {shown}."
            )


def _is_total(row: Row) -> bool:
    """Return whether it is a spreadsheet's row of sums. A yes or no would show that it is a person's."""
    worded = any(row[column].isalpha() for column in _PURPOSES.keys() & row.keys())
    return bool(_TOTAL.fullmatch(row.get("speaker", ""))) and not worded


def _key(speaker: str) -> str:
    return speaker_key(kept_name(speaker))


def _merge(answers: dict[str, bool], said: dict[str, bool]) -> None:
    answers |= {purpose: answer and answers.get(purpose, True) for purpose, answer in said.items()}
