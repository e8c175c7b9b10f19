"""Decides which files of a listed corpus may enter a study. A preview and an import both go by it."""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from recognizer.audio.preprocess import Preprocessed, measure_take
from recognizer.corpora.readers.duplicates import remove_duplicates
from recognizer.corpora.readers.files import Refusal
from recognizer.corpora.readers.listing import CROISSANT, ListedTake, Listing
from recognizer.corpora.readers.reading import process_files
from recognizer.forks import Forks
from speechlab.corpus import admission, consent, files
from speechlab.corpus.identifiers import RecordingFinder
from speechlab.corpus.identity import TakeAudio, name_key
from speechlab.corpus.importing.outcome import Duplicate, ImportOutcome
from speechlab.corpus.models import PSEUDONYM_LETTERS, Recording, Study

WITHDRAWN = "its speaker has withdrawn from this study; if this is someone else, give them another name"
ERASED = "this recording was erased from the study, and stays erased"
DECLINED = "its speaker agreed neither to analysis nor to release, as this corpus or an earlier one says"
OWN_EXPORT = "it comes from this study's own export, though no recording goes by this name now"

_PSEUDONYM = re.compile(rf"(?<![^\W_])[{PSEUDONYM_LETTERS}]{{8}}(?![^\W_])")


class Usable(NamedTuple):
    entry: ListedTake
    data: bytes
    found: Preprocessed
    audio: TakeAudio


class Intake:
    """Reads and decodes every file, and changes nothing. `outcome` gathers the files that stay out."""

    def __init__(self, study: Study, listing: Listing) -> None:
        self.study, self.listing = study, listing
        self.total = len(listing.entries) + len(listing.refused)
        self.words_named = {word for entry in listing.entries for word in entry.words}
        remove_duplicates(listing)
        twins = [Duplicate(*pair) for pair in listing.twins.items()]
        self.outcome = ImportOutcome(duplicates=twins, refused=list(listing.refused))
        self.withdrawn: set[str] = set()
        """The names in the corpus whose bearers have withdrawn."""
        self.identify = cache(partial(admission.identify, study))
        self._known = admission.known_names(
            study, {*listing.consent, *(entry.speaker for entry in listing.entries)}
        )
        self._source_sha256 = cache(self._read_sha256)
        self._stored: dict[str, int] = {}  # Each recording's key, by its SHA-256 and by its fingerprint.
        for pk, digest, fingerprint in study.recordings.values_list("pk", "sha256", "fingerprint").iterator():
            self._stored[digest] = self._stored[fingerprint] = pk
        self._passed: dict[str, ListedTake] = {}
        self._copies: list[tuple[ListedTake, int]] = []
        self._refuse_by_speaker()

    @property
    def handled(self) -> int:
        """How many files have been decided so far, of `total`."""
        left_out = len(self.outcome.duplicates) + len(self.outcome.refused) + len(self._copies)
        return len(self._passed) + left_out

    def batches(self, decoders: Forks | None = None) -> Iterator[list[Usable]]:
        """Yield the files that may enter, in the listing's order."""
        refuse = self.outcome.refused.append
        for batch in process_files(
            self.listing, measure_take, refuse, decoders=decoders, wanted=self._is_new
        ):
            decoded = [Usable(*item, self._audio(*item)) for item in batch]
            erased = admission.erased_audio(self.study, (item.audio for item in decoded))
            yield [item for item in decoded if self._passes(item, erased)]
        self._describe_copies()
        self.outcome.sort()

    def check(self, report: Callable[[int], object], decoders: Forks | None = None) -> list[ListedTake]:
        """Return the entries that an import would store. `report` gets `handled` after each batch."""
        entries = []
        for batch in self.batches(decoders):
            entries += [item.entry for item in batch]
            report(self.handled)
        return entries

    def stated_consent(self, speaker: str) -> dict[str, bool]:
        """Whoever imports a corpus holds its files already, so only a stated "no" withholds them."""
        stated = self.listing.consent.get(speaker)
        return {use: not stated or getattr(stated, use) is not False for use in consent.USES}

    def refused_uses(self, speaker: str) -> set[str]:
        """Return the uses that the corpus or the record refuses for this speaker."""
        return self._stated(speaker, False) | self._refused_before(speaker)

    def new_refusals(self) -> list[str]:
        """Return the names of those for whom the corpus states a "no" that the record does not have."""
        names = self.listing.consent.keys() - self.withdrawn
        return sorted(name for name in names if self._stated(name, False) - self._refused_before(name))

    def overruled(self) -> list[str]:
        """Return the names of those for whom the corpus states a "yes" that a recorded "no" outweighs."""
        names = self.listing.consent.keys() - self.withdrawn
        return sorted(name for name in names if self._stated(name, True) & self._refused_before(name))

    def _stated(self, speaker: str, answer: bool) -> set[str]:
        stated = self.listing.consent.get(speaker)
        return {use for use in consent.USES if getattr(stated, use, None) is answer}

    def _refused_before(self, speaker: str) -> set[str]:
        if speaker not in self._known:
            return set()
        answer = consent.latest(self.identify(speaker))
        return {use for use in consent.USES if not getattr(answer, use)}

    def _refuse_by_speaker(self) -> None:
        """Leave out those who said no, and the study's own exports, whose names hold its pseudonyms."""
        entries = self.listing.entries
        names = [{entry.speaker, *_PSEUDONYM.findall(entry.path.rpartition("/")[2])} for entry in entries]
        self.withdrawn = admission.withdrawn_names(self.study, set(self.listing.consent).union(*names))
        pseudonyms = set(self.study.speakers.values_list("pseudonym", flat=True))
        speakers = {entry.speaker for entry in entries}
        declined = {name for name in speakers if self.refused_uses(name) == set(consent.USES)}
        is_export = any(name.endswith(CROISSANT) for name in self.listing.files.names)
        finder, self.listing.entries = RecordingFinder(self.study), []
        for entry, named in zip(entries, names, strict=True):
            if named & self.withdrawn:
                self._refuse(entry, WITHDRAWN)
            elif entry.speaker in declined:
                self._refuse(entry, DECLINED)
            elif named & pseudonyms and (pk := finder.find(entry.name)):
                self._copies.append((entry, pk))
            elif named & pseudonyms and is_export:
                self._refuse(entry, OWN_EXPORT)
            else:
                self.listing.entries.append(entry)

    def _refuse(self, entry: ListedTake, reason: str) -> None:
        self.outcome.refused.append(Refusal(entry.name, reason))

    def _is_new(self, entry: ListedTake, data: bytes) -> bool:
        if not self._stored:
            return True
        if pk := self._stored.get(files.sha256(data)):
            self._copies.append((entry, pk))
        return not pk

    def _audio(self, entry: ListedTake, data: bytes, found: Preprocessed) -> TakeAudio:
        source = (self._source_sha256(entry.path), entry.segment.start) if entry.segment else ()
        return TakeAudio(files.sha256(data), found.fingerprint, found.length, *source)

    def _read_sha256(self, path: str) -> str:
        with self.listing.files.open(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    def _passes(self, item: Usable, erased: set[TakeAudio]) -> bool:
        entry, digest, fingerprint = item.entry, item.audio.sha256, item.audio.fingerprint
        if pk := self._stored.get(fingerprint):
            self._copies.append((entry, pk))
        elif item.audio in erased:
            self._refuse(entry, ERASED)
        elif (twin := self._passed.setdefault(digest, entry)) is not entry:
            same_speaker = name_key(twin.speaker) == name_key(entry.speaker)
            difference = _difference(entry, " ".join(twin.words), None if same_speaker else twin.speaker)
            self.outcome.duplicates.append(Duplicate(entry.name, twin.name, difference))
        else:
            return True
        return False

    def _describe_copies(self) -> None:
        fields = ("pk", "source_path", "transcript", "take", "speaker", "sitting__speaker", "speaker__name")
        chunks = Recording.objects.in_chunks({pk for _, pk in self._copies})
        twins = {row.pk: row for rows in chunks for row in rows.values_list(*fields, named=True)}
        copies, self._copies = self._copies, []
        for entry, pk in copies:
            if not (twin := twins.get(pk)):
                self._refuse(entry, ERASED)
                continue
            same_speaker = self.identify(entry.speaker).pk in (twin.speaker, twin.sitting__speaker)
            difference = _difference(entry, twin.transcript, None if same_speaker else twin.speaker__name)
            name = twin.source_path or f"take {twin.take} of “{twin.transcript}” by {twin.speaker__name}"
            self.outcome.duplicates.append(Duplicate(entry.name, f"{name} in the study", difference))


def _difference(entry: ListedTake, transcript: str, other_speaker: str | None) -> str:
    """Say how a twin's labels differ from the entry's. `other_speaker` is None if it is the same person."""
    differences = []
    if transcript != (text := " ".join(entry.words)):
        differences.append(f"that is labelled “{transcript}” and this “{text}”")
    if other_speaker:
        differences.append(f"that is by {other_speaker} and this by {entry.speaker}")
    return ", and ".join(differences)
