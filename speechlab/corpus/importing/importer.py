"""Stores a listed corpus in a study, a batch at a time and in the listing's order."""

from collections import Counter
from collections.abc import Callable
from statistics import median_low

from django.db.models import Max

from recognizer.corpora.readers.files import Refusal
from recognizer.corpora.readers.listing import ListedTake
from recognizer.errors import CorpusError
from recognizer.forks import Forks
from speechlab.corpus import admission, events, ingest
from speechlab.corpus.importing.intake import Intake, Usable
from speechlab.corpus.importing.outcome import ImportOutcome
from speechlab.corpus.importing.undoing import drop_unheard_words, undo
from speechlab.corpus.importing.words import extended, new_words
from speechlab.corpus.models import Import, Sitting, Study, words_as_json

MAX_TARGET_TAKES = 50
OVERTAKEN = "while this import ran, its speaker withdrew or another import stored it"


class Importer:
    """Importing again adds nothing twice, so an interrupted import is finished by repeating it.

    A study that has no words yet takes its words, target number of takes, language and licence from the
    corpus. `report` is called with the number of files handled before each batch is stored, while the study
    is locked, and may raise to stop. `record` is the row by which the import can be undone.
    """

    def __init__(self, intake: Intake, record: Import, report: Callable[[int], object]) -> None:
        self.intake, self.record, self.report = intake, record, report
        self.study, self.listing, self.outcome = intake.study, intake.listing, intake.outcome
        self._sittings: dict[tuple[str, str], Sitting] = {}
        latest = self.study.recordings.values_list("speaker", "transcript").annotate(Max("take"))
        self._first_takes = (
            {} if self.listing.takes_given else {(who, said): take + 1 for who, said, take in latest}
        )

    def run(self, decoders: Forks | None = None) -> ImportOutcome:
        try:
            for name in self.intake.new_refusals():  # They count even if none of their files is stored.
                admission.record_refusal(self.study, name, **self.intake.stated_consent(name))
            self._describe_study()
            for batch in self.intake.batches(decoders):
                self._store(batch)
        finally:
            if not self.record.recordings.exists():
                undo(self.record)
        # A word whose files all stayed out was no word. The corpus's word list may hold unused ones.
        drop_unheard_words(self.study, self.intake.words_named & set(self.record.added["words"]))
        self.outcome.sort()
        return self.outcome

    def _describe_study(self) -> None:
        with events.locked(self.study):
            study, about = Study.objects.get(pk=self.study.pk), self.listing.about
            known, added = study.vocabulary.words, self.record.added
            new = new_words(self.listing, known)
            study.words = words_as_json(extended(known, new))
            added["words"] = [*added.get("words", ()), *(word.label for word in new)]
            takes = Counter((entry.speaker, entry.words) for entry in self.listing.entries)
            if takes and not known:
                study.takes = min(median_low(takes.values()), MAX_TARGET_TAKES)
                for field, length in (("language", 35), ("licence", 200)):
                    if about.get(field) and not getattr(study, field):
                        added[field] = about[field][:length]
                        setattr(study, field, added[field])
            credit = about.get("credit", "")
            if credit not in study.credit:
                study.credit = f"{study.credit}\n{credit}".strip()
                added["credit"] = credit
            elif credit and study.imports.filter(added__credit=credit).exists():
                added["credit"] = credit  # It stays until every import that needs it is undone.
            study.save()
            self.record.save()

    def _store(self, batch: list[Usable]) -> None:
        with events.locked(self.study):
            self.report(self.intake.handled)
            if not self.study.imports.filter(pk=self.record.pk).exists():
                raise CorpusError("The import stopped because someone has undone it.")
            incoming = [self._incoming(item) for item in batch]
        for item, stored in zip(incoming, ingest.add_batch(self.study, incoming, self.record), strict=True):
            if stored:
                self.outcome.imported += 1
            else:
                self.outcome.refused.append(Refusal(item.path, OVERTAKEN))

    def _incoming(self, item: Usable) -> ingest.Incoming:
        entry = item.entry
        sitting = self._sitting(entry)
        filed_under = sitting.speaker.merged_into_id or sitting.speaker_id
        take = entry.take + self._first_takes.get((filed_under, " ".join(entry.words)), 0)
        source = item.audio.source_sha256, item.audio.source_start
        return ingest.Incoming(
            item.data, item.found, sitting, entry.words, take, entry.name, *source, split=entry.split
        )

    def _sitting(self, entry: ListedTake) -> Sitting:
        key = entry.speaker, entry.sitting
        if key not in self._sittings:
            agreed = self.intake.stated_consent(entry.speaker)
            speaker = admission.admit_speaker(self.study, entry.speaker, details=entry.details, **agreed)
            sitting = speaker.sittings.filter(name=entry.sitting).first()
            self._sittings[key] = sitting or speaker.sittings.create(name=entry.sitting)
        return self._sittings[key]
