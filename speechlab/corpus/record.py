"""The append-only record of people's decisions. Each is a row, and a line in a log beside the database.

The log outlives a lost database, so that a restored backup can be brought up to date. A line is flushed
before its row is committed, so nothing is ever reported as done that the log does not hold. `replay.settle`
deals with a line whose row was never committed.
"""

import fcntl
import json
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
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
NAMING_KINDS = (Kind.CONSENT, Kind.NAMING)
"""Each of these marks every name that its person goes by, so the latest says which those are."""


class Line(NamedTuple):
    """A decision with the digests of what it covers."""

    decision: Decision
    marks: Collection[str] = ()
    from_first_version: bool = False
    """Version 0.1 wrote it, whose withdrawals list neither takes nor merged speakers."""

    @classmethod
    def about(cls, speaker: Speaker, kind: str, marks: Collection[str], **answer: Any) -> "Line":
        return cls(
            Decision(study_folder=speaker.study.folder, person=speaker.person, kind=kind, **answer), marks
        )

    @property
    def key(self) -> tuple[UUID, str, datetime]:
        """This is the same in the database, a backup and every log. A line that voids another shares it."""
        return self.decision.study_folder, self.decision.person, self.decision.when

    def text(self) -> str:
        decision = self.decision
        names = ("kind", "study_folder", "person", "when")
        fields = {name: getattr(decision, name) for name in names}
        if decision.kind == Kind.CONSENT:
            fields |= {name: getattr(decision, name) for name in CONSENT_FIELDS}
        return json.dumps(fields | {"marks": sorted(self.marks)}, default=str) + "\n"


def append(lines: Sequence[Line]) -> None:
    """Add new decisions, inside the transaction that carries them out. Raises OSError if the log fails."""
    for decision, *_ in lines:
        # The order of a person's decisions must not depend on two hosts' clocks agreeing.
        earlier = Decision.objects.filter(study_folder=decision.study_folder, person=decision.person)
        last = earlier.aggregate(last=Max("when"))["last"]
        decision.when = max(timezone.now(), last + timedelta(microseconds=1)) if last else timezone.now()
    insert(lines)
    _write_log(lines)


def insert(lines: Sequence[Line]) -> None:
    """Add the rows of decisions that keep their own times, without logging them."""
    Decision.objects.bulk_create((line.decision for line in lines), batch_size=IDS_PER_QUERY)
    marks = (Mark(decision=decision, digest=mark) for decision, marks, _ in lines for mark in set(marks))
    Mark.objects.bulk_create(marks, batch_size=IDS_PER_QUERY)


def void(line: Line) -> None:
    """Record that a logged request was never saved, so that no restore carries it out."""
    folder, person, when = line.key
    voiding = [Line(Decision(study_folder=folder, person=person, kind=Kind.VOID, when=when))]
    insert(voiding)
    _write_log(voiding)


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


def recorded_names(study: Study, person: str) -> set[str]:
    """Return the digests of the names that the record has for a person, former ones included."""
    latest = decisions(study, *NAMING_KINDS).filter(person=person).reverse().values("pk")[:1]
    return set(Mark.objects.filter(decision__in=latest).values_list("digest", flat=True))


def bearer(study: Study, name_digest: str) -> str | None:
    """Return the key of the person who has this name in the record, unless they have withdrawn."""
    marks = Mark.objects.filter(digest=name_digest, decision__kind__in=NAMING_KINDS)
    for person in dict.fromkeys(marks.order_by("-decision__when").values_list("decision__person", flat=True)):
        withdrawals = decisions(study, Kind.WITHDRAWAL).filter(person=person)
        if name_digest in recorded_names(study, person) and not withdrawals.exists():
            return person
    return None


def name_marks(speaker: Speaker) -> set[str]:
    """Return the digests of the speaker's name, their pseudonym, and former names that nobody has taken."""
    study = speaker.study
    own = {speaker.name_digest, identity.name_digest(study.folder, speaker.pseudonym) if speaker.pk else ""}
    if former := recorded_names(study, speaker.person) - own:
        former -= set(study.speakers.filter(name_digest__in=former).values_list("name_digest", flat=True))
    return (own | former) - {""}


def stored_lines() -> list[Line]:
    """Return the whole record as the database holds it."""
    rows = list(Decision.objects.all())
    marks: dict[int, list[str]] = {}
    for decision_id, digest in Mark.objects.values_list("decision", "digest").iterator():
        marks.setdefault(decision_id, []).append(digest)
    return [Line(decision, marks.get(decision.pk, ())) for decision in rows]


def log_path() -> Path:
    return settings.DATA / LOG_NAME


def read_log(texts: Iterable[bytes], source: object) -> Iterator[Line]:
    """Parse a log. `source` names it in the error for a line that cannot be read."""
    for number, line in enumerate(texts, 1):
        try:
            if line.strip():
                yield _parsed(json.loads(line))
        except (ValueError, TypeError, KeyError, AttributeError):
            shown = line[:200].decode(errors="replace").strip()
            raise CorpusError(f"Line {number} of {source} cannot be read: {shown!r}") from None


_read_so_far: dict[tuple[Path, UUID], tuple[int, bytes]] = {}
"""Where this process left each log for each study, and the line that ends there."""


def unsaved_lines(study: Study) -> list[Line]:
    """Return the study's lines in this host's log that the database lacks, or has not committed yet.

    A process reads each line only until it has once found it saved, so this usually costs no query.
    """
    place = log_path(), study.folder
    end, last = _read_so_far.get(place, (0, b""))
    try:
        with log_path().open("rb") as log:
            fcntl.flock(log, fcntl.LOCK_SH)
            log.seek(end - len(last))
            if log.read(len(last)) != last:  # It is another file now.
                log.seek(0)
            texts, end = log.readlines(), log.tell()
    except FileNotFoundError:
        return []
    lines, folder = list[Line](), str(study.folder).encode()
    for text in texts:
        if folder in text:
            with suppress(CorpusError):  # A torn line was never acknowledged.
                lines += read_log([text], LOG_NAME)
    unsaved = missing(lines)
    if texts and not unsaved:
        _read_so_far[place] = end, texts[-1]
    return unsaved


def missing(lines: Iterable[Line]) -> list[Line]:
    """Return the lines that the database lacks, once each and oldest first, without those that are void."""
    # An upgraded log has each line of version 0.1 in both forms, and only the first says where it came from.
    ranked = sorted(lines, key=lambda line: line.decision.kind == Kind.VOID or line.from_first_version)
    by_key = {line.key: line for line in ranked}
    persons = list({person for _, person, _ in by_key})
    folders = {folder for folder, _, _ in by_key}
    for first in range(0, len(persons), IDS_PER_QUERY):
        rows = Decision.objects.filter(
            study_folder__in=folders, person__in=persons[first : first + IDS_PER_QUERY]
        )
        for key in rows.values_list("study_folder", "person", "when"):
            by_key.pop(key, None)
    return sorted(by_key.values(), key=lambda line: line.decision.when)


def _parsed(fields: dict[str, Any]) -> Line:
    folder, when = UUID(fields["study_folder"]), datetime.fromisoformat(fields["when"])
    if "kind" not in fields:  # as version 0.1 wrote it
        pseudonym, sha256 = fields["pseudonym"], fields["sha256"]
        kind = Kind.ERASURE if sha256 else Kind.WITHDRAWAL if pseudonym else Kind.DELETION
        person = pseudonym and identity.person_key(folder, pseudonym)
        mark = identity.digest(folder, "audio", sha256) if sha256 else identity.name_digest(folder, pseudonym)
        decision = Decision(study_folder=folder, person=person, kind=kind, when=when)
        return Line(decision, [mark] if person else [], from_first_version=True)
    kind = Kind(fields["kind"])
    given = {name: fields[name] for name in CONSENT_FIELDS} if kind == Kind.CONSENT else {}
    decision = Decision(study_folder=folder, person=fields["person"], kind=kind, when=when, **given)
    return Line(decision, list(fields["marks"]))


def complete_log() -> None:
    """Write to the log every decision that the database holds and the log does not."""
    logged = set(log_path().read_bytes().splitlines(keepends=True)) if log_path().exists() else set()
    _write_log([line for line in stored_lines() if line.text().encode() not in logged])


def complete_log_after_upgrade(plan: Sequence[Any] = (), **_: Any) -> None:
    """The migrations that add to the record fill only the database."""
    if any(
        step.name in ("0003_start_the_record", "0007_move_names_into_the_record") and not backwards
        for step, backwards in plan
    ):
        complete_log()


def _write_log(lines: Sequence[Line]) -> None:
    """Append whole lines durably, or leave the log as it was."""
    if not lines:
        return
    data = "".join(line.text() for line in lines).encode()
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
