"""What a person needs to see to trust an import, found by going through it without storing anything."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from math import inf
from typing import Any

from recognizer.corpora.readers.clues import Clues
from recognizer.corpora.readers.copies import originals
from recognizer.corpora.readers.inference import MAX_SAMPLE, sample_of
from recognizer.corpora.readers.listing import ListedTake, UnclearLayoutError
from recognizer.corpora.readers.marking import pattern_from_marks
from recognizer.corpora.readers.matching import implausibility, read_paths
from recognizer.corpora.readers.pattern import plain_path
from recognizer.corpora.readers.tables import reader_for
from recognizer.errors import CorpusError
from speechlab.corpus import record
from speechlab.corpus.importing.intake import Intake
from speechlab.corpus.models import Study
from speechlab.exchange import reports, staging
from speechlab.exchange.models import Upload

EXAMPLES = 10
NAMES_SHOWN = 40


def make(upload: Upload, report: Callable[[int, int], object]) -> dict[str, Any]:
    """Return the preview as JSON. `report` is called now and then with the files handled, and their total."""
    preview: dict[str, Any] = {"basis": _basis(upload.study)}
    try:
        with staging.opened(upload) as files:
            preview["single"] = len(files.names) == 1 and not reader_for(files.names[0])
            preview |= _paths_to_mark(files.names)
            intake = Intake(upload.study, staging.list_upload(upload, files))
            entries = intake.check(lambda handled: report(handled, intake.total))
    except UnclearLayoutError as error:
        candidates = [candidate._asdict() for candidate in error.candidates]
        return preview | {"problem": error.cause, "candidates": candidates}
    except CorpusError as error:
        return preview | {"problem": str(error)}
    return preview | {"found": _summary(intake, entries)}


def try_pattern(upload: Upload, text: str, marks: dict[str, range]) -> dict[str, Any]:
    """Return what the pattern `text`, or the one that `marks` in the example give, finds in the paths."""
    clues, paths = Clues(upload.study.vocabulary.words), upload.preview["paths"]
    text = pattern_from_marks(upload.preview["example"], marks, clues) if marks else text
    try:
        reading = read_paths(text, originals(paths, clues), clues)
    except CorpusError as error:
        return {"pattern": text, "warning": str(error).rstrip(".")}
    is_sample = len(paths) == MAX_SAMPLE
    is_checked = "word" in reading.pattern.fields and not is_sample
    warning = implausibility(reading, clues) if is_checked else ""
    counts = {"offer": reading.offer(), "total": len(paths), "is_sample": is_sample}
    return {"pattern": text, "warning": warning, **counts}


def _paths_to_mark(names: list[str]) -> dict[str, Any]:
    """The paths are kept, so that trying a pattern does not unpack the upload again."""
    if not (paths := sample_of(names)):
        return {}
    return {"paths": paths, "example": unicodedata.normalize("NFC", plain_path(paths[2 * len(paths) // 3]))}


def is_due(upload: Upload) -> bool:
    """Return whether the upload was never previewed, or the study has changed in a way that bears on it."""
    return (
        upload.preview.get("basis") != _basis(upload.study)
        if "basis" in upload.preview
        else not upload.version
    )


def _basis(study: Study) -> list[Any]:
    """A contributor's take is no reason to go through all the files again, but an import or a refusal is."""
    stated = record.decisions(study, *record.NAMING_KINDS).filter(terms="").count()
    return [study.words, list(study.imports.order_by("pk").values_list("pk", flat=True)), stated]


def _summary(intake: Intake, entries: list[ListedTake]) -> dict[str, Any]:
    listing, known = intake.listing, set(intake.study.labels)
    words = Counter(word for entry in entries for word in entry.words)
    speakers = Counter(entry.speaker for entry in entries)
    new = words.keys() - known if known else set()
    labels = [word.label for word in listing.vocabulary if words[word.label]]
    labels.sort(key=lambda label: label not in new)
    whole = [entry for entry in entries if not entry.segment]
    pieces = [entry for entry in entries if entry.segment]
    examples = whole[:: max(1, -(-len(whole) // EXAMPLES))]
    refusing = list(map(intake.identify, intake.new_refusals()))
    return {
        "layout": listing.layout,
        "notes": listing.notes,
        "encodings": listing.encodings,
        "files": len(entries),
        "pieces": len(pieces),
        "rows": [_row(number, entry) for number, entry in enumerate([*examples, *pieces])],
        "word_count": len(words),
        "words": [(label, words[label], label in new) for label in labels[:NAMES_SHOWN]],
        "speaker_count": len(speakers),
        "speakers": [_speaker(intake, name, speakers[name]) for name in sorted(speakers)[:NAMES_SHOWN]],
        "refusing": [speaker.name for speaker in refusing if speaker.pk],
        "refusing_absent": [speaker.name for speaker in refusing if not speaker.pk],
        "overruled": intake.overruled(),
        **reports.left_out(intake),
    }


def _row(number: int, entry: ListedTake) -> dict[str, Any]:
    labels = {"text": " ".join(entry.words), "speaker": entry.speaker, "take": entry.take}
    times = {}
    if entry.segment:  # JSON has no infinity, which stands for the end of the recording.
        times = {"start": entry.segment.start, "end": entry.segment.end if entry.segment.end < inf else None}
        times["channel"] = entry.segment.channel
    return {"number": number, "path": entry.path, **labels, **times}


def _speaker(intake: Intake, name: str, count: int) -> dict[str, Any]:
    speaker, refused = intake.identify(name), intake.refused_uses(name)
    return {
        "name": name,
        "count": count,
        "present": speaker.name if speaker.pk else "",
        "no_release": "release" in refused or not speaker.consent_release,
        "no_analysis": "analysis" in refused or not speaker.consent_analysis,
    }
