"""Where each export format puts its audio, and the manifests that it writes."""

import csv
import io
import json
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from recognizer.data.readers.listing import DETAILS
from recognizer.data.readers.text import escape_cell
from recognizer.data.writers.dataset import Dataset, Written
from recognizer.data.writers.splits import SPLITS

RECORDS = "index.json"
"""The index again, for programs. From a CSV they guess types: 7 a number, the German "null" a gap."""

Manifests: TypeAlias = Iterator[tuple[str, str]]
"""File names and their text."""


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    audio_path: str
    """Without the extension. The fields are id, word, speaker, take and split."""
    manifests: Callable[[Sequence[Written], Dataset, str], Manifests]
    """Its last argument is the export's absolute path, or empty for a zip."""
    usage: str
    """Code that loads the export from its own folder."""


def records(rows: Sequence[Written]) -> list[dict[str, object]]:
    return [
        {
            "file_name": row.path,
            "speaker": row.clip.speaker,
            "text": row.text,
            "take": row.clip.take,
            "sitting": row.clip.sitting,
            "split": row.split,
            "duration": round(row.duration, 6),
            **{key: row.clip.details.get(key, "") for key in DETAILS},
        }
        for row in rows
    ]


def index(rows: Sequence[Written]) -> str:
    """The table that every export has."""
    listed = records(rows)
    return _table(list(listed[0]), (list(record.values()) for record in listed))


def by_split(rows: Sequence[Written]) -> dict[str, list[Written]]:
    return {split: part for split in SPLITS if (part := [row for row in rows if row.split == split])}


def _table(header: Sequence[str], rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    quote = '"' if delimiter == "," else None  # Common Voice does not quote its cells.
    writer = csv.writer(text, delimiter=delimiter, quotechar=quote, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([escape_cell(" ".join(str(cell).split())) for cell in row] for row in rows)
    return text.getvalue()


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _fsdd(rows: Sequence[Written], dataset: Dataset, root: str) -> Manifests:
    for split, part in by_split(rows).items():
        yield f"splits/{split}.txt", _lines(row.path for row in part)


def _kaldi(rows: Sequence[Written], dataset: Dataset, root: str) -> Manifests:
    for folder, part in {"": rows, **by_split(rows)}.items():
        utterances = defaultdict(list)
        for row in part:
            utterances[row.speaker].append(row.id)
        tables = {
            "wav.scp": {row.id: posixpath.join(root, row.path) for row in part},
            "text": {row.id: row.text for row in part},
            "utt2spk": {row.id: row.speaker for row in part},
            "spk2utt": {speaker: " ".join(sorted(ids)) for speaker, ids in utterances.items()},
            "utt2dur": {row.id: f"{row.duration:.6f}" for row in part},
        }
        tables["reco2dur"] = tables["utt2dur"]  # Without it, lhotse cuts audio to whole milliseconds.
        # Kaldi wants spk2gender for every speaker or for none, and knows two genders.
        genders = {row.speaker: row.clip.details.get("gender", "").lower() for row in part}
        if set(genders.values()) <= {"female", "male"}:
            tables["spk2gender"] = {speaker: gender[0] for speaker, gender in genders.items()}
        for name, table in tables.items():
            # The order of code points is the order of UTF-8 bytes, which is `LC_ALL=C sort`'s.
            yield posixpath.join(folder, name), _lines(f"{key} {table[key]}" for key in sorted(table))


def _audiofolder(rows: Sequence[Written], dataset: Dataset, root: str) -> Manifests:
    # JSON lines, since `datasets` too would guess a CSV's types.
    for split, part in by_split(rows).items():
        local = (record | {"file_name": str(record["file_name"]).split("/")[1]} for record in records(part))
        yield f"{split}/metadata.jsonl", _lines(json.dumps(record, ensure_ascii=False) for record in local)


def _nemo(rows: Sequence[Written], dataset: Dataset, root: str) -> Manifests:
    def line(row: Written) -> str:
        record = {"audio_filepath": row.path, "duration": round(row.duration, 6), "text": row.text}
        return json.dumps(record | {"speaker": row.clip.speaker}, ensure_ascii=False)

    yield "manifest.json", _lines(map(line, rows))
    for split, part in by_split(rows).items():
        yield f"{split}_manifest.json", _lines(map(line, part))


def _common_voice(rows: Sequence[Written], dataset: Dataset, root: str) -> Manifests:
    header = "client_id path sentence up_votes down_votes age gender accents locale segment"

    def cells(row: Written) -> tuple[object, ...]:
        about = (row.clip.details.get(key, "") for key in ("age", "gender", "accent"))
        return row.clip.speaker, posixpath.basename(row.path), row.text, 0, 0, *about, dataset.language, ""

    splits = by_split(rows)
    for name, part in {"validated": rows, **{split: splits.get(split, []) for split in SPLITS}}.items():
        yield f"{name}.tsv", _table(header.split(), map(cells, part), "\t")
    durations = ((posixpath.basename(row.path), round(1000 * row.duration)) for row in rows)
    yield "clip_durations.tsv", _table(("clip", "duration[ms]"), durations, "\t")


FORMATS = {
    "fsdd": Format(
        "FSDD names",
        "recordings/{word}_{speaker}_{take}",
        _fsdd,
        'import recognizer\ncorpus = recognizer.load_corpus(".")',
    ),
    "kaldi": Format(
        "Kaldi data directory",
        "audio/{speaker}/{id}",
        _kaldi,
        "from lhotse.kaldi import load_kaldi_data_dir\n"
        'recordings, supervisions, _ = load_kaldi_data_dir("train", sampling_rate=8000)',
    ),
    "audiofolder": Format(
        "Hugging Face audiofolder",
        "{split}/{id}",
        _audiofolder,
        'from datasets import load_dataset\ndataset = load_dataset("audiofolder", data_dir=".")',
    ),
    "nemo": Format(
        "NeMo manifest",
        "audio/{speaker}/{id}",
        _nemo,
        'import json\nrows = [json.loads(line) for line in open("train_manifest.json", encoding="utf-8")]',
    ),
    "commonvoice": Format(
        "Common Voice TSV",
        "clips/{id}",
        _common_voice,
        'import pandas\nrows = pandas.read_csv("train.tsv", sep="\\t", dtype=str, keep_default_na=False)',
    ),
}
