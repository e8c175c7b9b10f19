"""Stores a listed corpus in a study, a batch at a time and in the listing's order."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median_low

from django.db import IntegrityError
from django.db.models import Max

from recognizer.audio.preprocess import Preprocessed, preprocess
from recognizer.audio.telephone import to_wav
from recognizer.data.readers import Entry, Listing, Refusal
from recognizer.data.readers.reading import process_files
from recognizer.errors import CorpusError
from speechlab.corpus import events, files, ingest
from speechlab.corpus.erasure import discard_unused
from speechlab.corpus.importing.words import extended, new_words
from speechlab.corpus.models import Sitting, Speaker, Study, words_as_json

MAX_TARGET_TAKES = 50


@dataclass
class Outcome:
    imported: int = 0
    duplicates: int = 0
    refused: list[Refusal] = field(default_factory=list)

    @property
    def files(self) -> int:
        return self.imported + self.duplicates + len(self.refused)

    def to_dict(self) -> dict[str, object]:
        refused = [refusal._asdict() for refusal in sorted(self.refused)]
        return {"imported": self.imported, "duplicates": self.duplicates, "refused": refused}


class Importer:
    """Importing again adds nothing twice, so an interrupted import is finished by repeating it.

    `report` is called before each batch is stored, while the study is locked. It may raise to stop.
    """

    def __init__(self, study: Study, listing: Listing, report: Callable[[Outcome], object]) -> None:
        self.study, self.listing, self.report = study, listing, report
        self.outcome = Outcome(refused=list(listing.refused))
        self._sittings: dict[tuple[str, str], Sitting] = {}
        self._digests = set(study.recordings.values_list("sha256", flat=True).iterator())
        self._fingerprints = set(study.recordings.values_list("fingerprint", flat=True).iterator())
        latest = study.recordings.values_list("speaker__name", "transcript").annotate(Max("take"))
        self._first_takes = (
            {} if listing.takes_given else {(who, said): take + 1 for who, said, take in latest}
        )

    def run(self, *, fresh: bool, workers: int = 1) -> Outcome:
        """A `fresh` study takes its words and its target number of takes from the corpus."""
        added, refuse = self._describe_study(fresh), self.outcome.refused.append
        for batch in process_files(self.listing, preprocess, refuse, workers=workers, wanted=self._is_new):
            self._store(batch)
        self._drop_unheard(added)
        return self.outcome

    def _describe_study(self, fresh: bool) -> set[str]:
        """Returns the labels that were added."""
        with events.locked(self.study):
            study = Study.objects.get(pk=self.study.pk)
            fresh = fresh and not study.recordings.exists()
            known = () if fresh else study.vocabulary.words
            new = new_words(self.listing, known)
            study.words = words_as_json(extended(known, new))
            about = self.listing.about
            if fresh and (takes := Counter((entry.speaker, entry.words) for entry in self.listing.entries)):
                study.takes = min(median_low(takes.values()), MAX_TARGET_TAKES)
                study.language = about.get("language", study.language)[:35]
                study.licence = study.licence or about.get("licence", "")[:200]
            if (credit := about.get("credit", "")) not in study.credit:
                study.credit = f"{study.credit}\n{credit}".strip()
            study.save()
        return {word.label for word in new}

    def _drop_unheard(self, added: set[str]) -> None:
        """A word whose files all proved unusable was no word."""
        if not (named := added & {word for entry in self.listing.entries for word in entry.words}):
            return
        with events.locked(self.study):
            said = self.study.recordings.values_list("transcript", flat=True).distinct()
            unheard = named - {word for transcript in said for word in transcript.split(" ")}
            rows = Study.objects.filter(pk=self.study.pk)
            if unheard and (kept := [word for word in rows.get().words if word["label"] not in unheard]):
                rows.update(words=kept)

    def _is_new(self, data: bytes) -> bool:
        known = files.sha256(data) in self._digests
        self.outcome.duplicates += known
        return not known

    def _store(self, batch: list[tuple[Entry, bytes, Preprocessed]]) -> None:
        usable = []
        for entry, data, found in batch:
            if found.fingerprint in self._fingerprints and data == to_wav(found.samples):
                self.outcome.duplicates += 1  # The study's own export.
            elif self._is_new(data):  # Its twin may have been in a batch that was read with this one.
                self._digests.add(files.sha256(data))
                usable.append((entry, data, found))
        with events.locked(self.study):
            self.report(self.outcome)
            incoming = [
                ingest.Incoming(data, found, self._sitting(entry), entry.words, self._take(entry), entry.path)
                for entry, data, found in usable
            ]
        try:
            stored = sum(row is not None for row in ingest.add_batch(self.study, incoming))
        except IntegrityError:
            digests = [files.sha256(item.data) for item in incoming]
            discard_unused(self.study, digests, [item.found.fingerprint for item in incoming])
            raise CorpusError(
                "The import stopped because one of its speakers was erased meanwhile."
            ) from None
        self.outcome.imported += stored
        self.outcome.duplicates += len(incoming) - stored

    def _take(self, entry: Entry) -> int:
        return entry.take + self._first_takes.get((entry.speaker, " ".join(entry.words)), 0)

    def _sitting(self, entry: Entry) -> Sitting:
        key = entry.speaker, entry.sitting
        if key not in self._sittings:
            # Whoever imports a corpus already holds its files, so exporting them discloses nothing more.
            defaults = {"details": entry.details, "consent_release": True}
            speaker, _ = Speaker.objects.get_or_create(defaults, study=self.study, name=entry.speaker)
            sitting = speaker.sittings.filter(name=entry.sitting).first()
            self._sittings[key] = sitting or speaker.sittings.create(name=entry.sitting)
        return self._sittings[key]
