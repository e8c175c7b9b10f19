"""The append-only record of people's decisions. Each is a row, and a line in a log beside the database.

The log outlives a lost database, so that a restored backup can be brought up to date. A line is flushed
before its row is committed, so nothing is ever reported as done that the log does not hold.
"""

import fcntl
import json
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db.models import Max, QuerySet
from django.utils import timezone

from recognizer.errors import CorpusError
from speechlab.corpus import identity
from speechlab.corpus.models import IDS_PER_QUERY, Decision, Mark, Speaker, Study
from speechlab.corpus.partial_files import sync_path

LOG_NAME = "erasures.jsonl"
CONSENT_FIELDS = ("analysis", "release", "licence", "version", "terms", "wording")

Kind = Decision.Kind


class Entry(NamedTuple):
    """A decision with the digests of what it covers."""

    decision: Decision
    marks: Collection[str] = ()

    @property
    def key(self) -> tuple[UUID, str, str, datetime]:
        """This is the same in the database, a backup and every log."""
        decision = self.decision
        return decision.study_folder, decision.person, decision.kind, decision.when

    def line(self) -> str:
        decision = self.decision
        names = ("kind", "study_folder", "person", "when")
        fields = {name: getattr(decision, name) for name in names}
        if decision.kind == Kind.CONSENT:
            fields |= {name: getattr(decision, name) for name in CONSENT_FIELDS}
        return json.dumps(fields | {"marks": sorted(self.marks)}, default=str) + "\n"


def append(entries: Sequence[Entry]) -> None:
    """Add new decisions, inside the transaction that carries them out. Raises OSError if the log fails."""
    for decision, _ in entries:
        # The order of a person's decisions must not depend on two hosts' clocks agreeing.
        earlier = Decision.objects.filter(study_folder=decision.study_folder, person=decision.person)
        last = earlier.aggregate(last=Max("when"))["last"]
        decision.when = max(timezone.now(), last + timedelta(microseconds=1)) if last else timezone.now()
    insert(entries)
    _write_log(entries)


def insert(entries: Sequence[Entry]) -> None:
    """Add the rows of decisions that keep their own times, without logging them."""
    Decision.objects.bulk_create((entry.decision for entry in entries), batch_size=IDS_PER_QUERY)
    marks = (Mark(decision=decision, digest=mark) for decision, marks in entries for mark in set(marks))
    Mark.objects.bulk_create(marks, batch_size=IDS_PER_QUERY)


def decisions(study: Study, *kinds: str) -> QuerySet[Decision]:
    """Return the study's decisions of these kinds, oldest first."""
    return Decision.objects.filter(study_folder=study.folder, kind__in=kinds)


def marked(digests: Iterable[str], *kinds: str) -> set[str]:
    """Return those of the digests that a decision of one of these kinds covers."""
    wanted, found = list(digests), set[str]()
    for first in range(0, len(wanted), IDS_PER_QUERY):
        rows = Mark.objects.filter(digest__in=wanted[first : first + IDS_PER_QUERY], decision__kind__in=kinds)
        found.update(rows.values_list("digest", flat=True))
    return found


def name_marks(speaker: Speaker) -> set[str]:
    """Return the digests of every name that the speaker has had. Exports name them by their pseudonym."""
    pseudonym = identity.name_digest(speaker.study.folder, speaker.pseudonym)
    return {speaker.name_digest, pseudonym, *speaker.former_name_digests}


def stored_entries() -> list[Entry]:
    """Return the whole record as the database holds it."""
    rows = list(Decision.objects.all())
    marks: dict[int, list[str]] = {}
    for decision_id, digest in Mark.objects.values_list("decision", "digest").iterator():
        marks.setdefault(decision_id, []).append(digest)
    return [Entry(decision, marks.get(decision.pk, ())) for decision in rows]


def log_path() -> Path:
    return settings.DATA / LOG_NAME


def read_log(lines: Iterable[bytes], source: object) -> Iterator[Entry]:
    """Parse a log. `source` names it in the error for a line that cannot be read."""
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield _parsed(json.loads(line))
        except (ValueError, TypeError, KeyError, AttributeError):
            shown = line[:200].decode(errors="replace").strip()
            raise CorpusError(f"Line {number} of {source} cannot be read: {shown!r}") from None


def _parsed(fields: dict[str, Any]) -> Entry:
    folder, when = UUID(fields["study_folder"]), datetime.fromisoformat(fields["when"])
    if "kind" not in fields:  # as version 0.1 wrote it
        pseudonym, sha256 = fields["pseudonym"], fields["sha256"]
        kind = Kind.ERASURE if sha256 else Kind.WITHDRAWAL if pseudonym else Kind.DELETION
        person = pseudonym and identity.digest(folder, "person", pseudonym)
        mark = identity.digest(folder, "audio", sha256) if sha256 else identity.name_digest(folder, pseudonym)
        return Entry(
            Decision(study_folder=folder, person=person, kind=kind, when=when), [mark] if person else []
        )
    kind = Kind(fields["kind"])
    given = {name: fields[name] for name in CONSENT_FIELDS} if kind == Kind.CONSENT else {}
    decision = Decision(study_folder=folder, person=fields["person"], kind=kind, when=when, **given)
    return Entry(decision, list(fields["marks"]))


def complete_log() -> None:
    """Write to the log every decision that the database holds and the log does not."""
    lines = set(log_path().read_bytes().splitlines(keepends=True)) if log_path().exists() else set()
    _write_log([entry for entry in stored_entries() if entry.line().encode() not in lines])


def complete_log_after_upgrade(plan: Sequence[Any] = (), **_: Any) -> None:
    """The migration that starts the record fills only the database."""
    if any(step.name == "0003_start_the_record" and not backwards for step, backwards in plan):
        complete_log()


def _write_log(entries: Sequence[Entry]) -> None:
    """Append whole lines durably, or leave the log as it was."""
    if not entries:
        return
    data = "".join(entry.line() for entry in entries).encode()
    with log_path().open("a+b", buffering=0) as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        size = log.seek(0, os.SEEK_END)
        if size and os.pread(log.fileno(), 1, size - 1) != b"\n":
            data = b"\n" + data
        try:
            while data:
                data = data[log.write(data) :]
            os.fsync(log.fileno())
        except OSError:
            log.truncate(size)
            raise
    if not size:
        sync_path(settings.DATA)
