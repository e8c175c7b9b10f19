"""Makes a finished run of the transcripts of a recogniser that ran elsewhere."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from recognizer.corpora.readers.transcripts import Transcript, read_transcripts
from recognizer.data.normalising import Normaliser
from recognizer.data.speakers import by_speaker
from recognizer.errors import CorpusError
from recognizer.evaluation.outcome import MemoryResult, Outcome
from recognizer.evaluation.outside import score_transcripts
from recognizer.evaluation.provenance import OUTSIDE
from recognizer.evaluation.settings import Settings
from speechlab.corpus import events
from speechlab.corpus.identifiers import RecordingFinder, recording_ids
from speechlab.corpus.models import Release, Study
from speechlab.corpus.source import Plain
from speechlab.experiments import freezing, outcomes, runs
from speechlab.experiments.models import Run

LONGEST_NAME = 100
MOST_NAMED = 10
IMPORTS_A_MINUTE = 20


@dataclass(frozen=True)
class ImportedResult:
    run: Run
    rows: dict[str, list[str]]
    """The names of the `missing`, `repeated` and `unknown` rows. They are not stored: an unknown one may
    name someone who has withdrawn."""

    def to_dict(self) -> dict[str, Any]:
        """Return what `evaluate --json` prints, with the irregular rows added to the one result."""
        [result] = runs.library_report(self.run).to_dict()["results"]
        return {"results": [result | {"rows": self.rows}]}

    def sentences(self) -> list[str]:
        return [
            f"{kind.capitalize()}: {', '.join(name[:80] for name in names[:MOST_NAMED])}"
            + (f" and {len(names) - MOST_NAMED:,} more." if len(names) > MOST_NAMED else ".")
            for kind, names in self.rows.items()
            if names
        ]


def checked_name(text: str) -> str:
    """Return what results will call a system that is known only by its name."""
    name = " ".join(text.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise CorpusError(f"The system needs a name of 1 to {LONGEST_NAME} printable characters.")
    return name


def import_results(
    study: Study,
    data: bytes,
    file_name: str,
    name: str,
    *,
    author: Any = None,
    speaker_ids: Sequence[int] = (),
    release: Release | None = None,
    split: str = "",
) -> ImportedResult:
    """Score a file of transcripts against the dataset, or raise `CorpusError` with the cause.

    Args:
        study: The study whose recordings were recognised.
        data: The file.
        file_name: Its name, whose ending hints at its kind.
        name: What results call the system.
        author: Who imports it.
        speaker_ids: Only these speakers were recognised.
        release: This release was recognised, in place of the dataset as it is now.
        split: Only this split is scored. Rows for the others are passed over.
    """
    name, transcripts = checked_name(name), read_transcripts(data, file_name)
    chosen = {"speaker_ids": list(speaker_ids), "release": release, "split": split}
    run = Run(
        study=study,
        title=name,
        origin_name=OUTSIDE.name,
        settings_json=asdict(Settings()),
        author=author,
        **chosen,
    )
    while True:
        erasures = events.erasure_count(study)
        run.revision = Study.objects.values_list("revision", flat=True).get(pk=study.pk)
        recordings, finder = freezing.chosen_recordings(run), RecordingFinder(study, release)
        if split and not recordings:
            raise CorpusError(f"There is no {split} split to score. Name a release that has one.")
        normaliser = Normaliser(study.vocabulary, study.language)
        rows = _within_split(run, transcripts, recordings, finder) if split else transcripts
        scored = score_transcripts(rows, recordings, finder.find, normaliser)
        if len(scored.missing) == len(recordings):
            wanted = f"a recording of the {split} split" if split else "an accepted recording"
            raise CorpusError(
                f"No row names {wanted} of {study}, by its id in an export or by the path that "
                f"was imported. The first row names {transcripts[0].key[:80]!r}."
            )
        result = MemoryResult(Outcome(scored.predictions, notes=scored.notes), origin=OUTSIDE, name=name)
        with events.locked(study):
            if events.erasure_count(study) == erasures:
                outcomes.store_finished(run, by_speaker(recordings), [result])
                break
    run.refresh_from_db()
    irregular = scored.missing or scored.repeated
    paths = {recording.id: recording.path for recording in recordings}
    ids = recording_ids(study, release) if irregular else {}
    named = {
        kind: [paths[pk] or ids[int(pk)] for pk in getattr(scored, kind)] for kind in ("missing", "repeated")
    }
    return ImportedResult(run, named | {"unknown": scored.unknown})


def _within_split(
    run: Run, transcripts: Sequence[Transcript], scored: Sequence[Plain], finder: RecordingFinder
) -> list[Transcript]:
    """Leave out the rows of the other splits, which are neither scored nor unknown."""
    ids = freezing.chosen_rows(run).values_list("recording" if run.release else "pk", flat=True)
    others = set(ids) - {int(recording.id) for recording in scored}
    return [row for row in transcripts if finder.find(row.key) not in others]
