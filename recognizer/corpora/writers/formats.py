"""Where each export format puts its audio, and the manifests that it writes."""

import csv
import io
import json
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import TypeAlias

from recognizer.corpora.readers.listing import DETAILS
from recognizer.corpora.readers.text import escape_cell
from recognizer.corpora.writers.dataset import ChosenRecording, Dataset, ExportedClip
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.data.splits import SPLITS

RECORDS = "index.json"
"""The index again, for programs. From a CSV they guess types: 7 a number, the German "null" a gap."""

_COMMON_VOICE_COLUMNS = (
    *("client_id", "path", "sentence_id", "sentence", "sentence_domain", "up_votes", "down_votes"),
    *("age", "gender", "accents", "variant", "locale", "segment"),
)
_COMMON_VOICE_GENDERS = {
    "female": "female_feminine",
    "male": "male_masculine",
    **{same: same for same in ("non-binary", "intersex", "transgender", "do_not_wish_to_say")},
}
_GENDER_SPELLINGS = {
    **dict.fromkeys(("f", "woman", "female_feminine"), "female"),
    **dict.fromkeys(("m", "man", "male_masculine"), "male"),
}
_AGE_BANDS = (
    *("teens", "twenties", "thirties", "fourties", "fifties"),  # Common Voice spells it so.
    *("sixties", "seventies", "eighties", "nineties"),
)

Manifests: TypeAlias = Iterator[tuple[str, str]]
"""File names and their text."""


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    folder: str
    """Where the audio goes. It may use the fields `speaker` and `split`."""
    manifests: Callable[[Sequence[ExportedClip], Dataset, str], Manifests]
    """Its last argument is the export's absolute path, or empty for a zip."""
    usage: str
    """Code that loads the export from its own folder. It may use the field `rate`."""
    take_in_name: bool = False
    """Whether files are named by word, speaker and take, and not by id."""
    note: str = ""
    """What the dataset card adds about this layout."""


def records(rows: Sequence[ExportedClip]) -> list[dict[str, object]]:
    return [
        {
            "file_name": row.path,
            "speaker": row.clip.speaker if row.clip.speaker_known else UNKNOWN_SPEAKER,
            "text": row.clip.text,
            "take": row.take,
            "sitting": row.clip.sitting,
            "split": row.clip.split,
            "duration": round(row.duration, 6),
            **{key: row.clip.details.get(key, "") for key in DETAILS},
            "id": row.clip.id,
            "reviewed": "yes" if row.clip.reviewed else "no",
        }
        for row in rows
    ]


def index(rows: Sequence[ExportedClip]) -> str:
    """Return the table that every export has."""
    listed = records(rows)
    return _table(list(listed[0]), (list(record.values()) for record in listed))


def by_split(rows: Sequence[ExportedClip]) -> dict[str, list[ExportedClip]]:
    return {split: part for split in SPLITS if (part := [row for row in rows if row.clip.split == split])}


def _table(header: Sequence[str], rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    quote = '"' if delimiter == "," else None  # Common Voice does not quote its cells.
    writer = csv.writer(text, delimiter=delimiter, quotechar=quote, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([escape_cell(" ".join(str(cell).split())) for cell in row] for row in rows)
    return text.getvalue()


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _fsdd(rows: Sequence[ExportedClip], dataset: Dataset, root: str) -> Manifests:
    for split, part in by_split(rows).items():
        yield f"splits/{split}.txt", _lines(row.path for row in part)


def _kaldi(rows: Sequence[ExportedClip], dataset: Dataset, root: str) -> Manifests:
    for folder, part in {"": rows, **by_split(rows)}.items():
        utterances = defaultdict(list)
        for row in part:
            utterances[row.clip.speaker].append(row.clip.id)
        tables = {
            "wav.scp": {row.clip.id: posixpath.join(root, row.path) for row in part},
            "text": {row.clip.id: row.clip.text for row in part},
            "utt2spk": {row.clip.id: row.clip.speaker for row in part},
            "spk2utt": {speaker: " ".join(sorted(ids)) for speaker, ids in utterances.items()},
            "utt2dur": {row.clip.id: f"{row.duration:.6f}" for row in part},
        }
        tables["reco2dur"] = tables["utt2dur"]  # Without it, lhotse cuts audio to whole milliseconds.
        # Kaldi wants spk2gender for every speaker or for none, and knows two genders.
        genders = {row.clip.speaker: _gender(row.clip) for row in part}
        if set(genders.values()) <= {"female", "male"}:
            tables["spk2gender"] = {speaker: gender[0] for speaker, gender in genders.items()}
        for name, table in tables.items():
            # The order of code points is the order of UTF-8 bytes, which is `LC_ALL=C sort`'s.
            yield posixpath.join(folder, name), _lines(f"{key} {table[key]}" for key in sorted(table))


def _audiofolder(rows: Sequence[ExportedClip], dataset: Dataset, root: str) -> Manifests:
    # JSON lines, since `datasets` too would guess a CSV's types.
    for split, part in by_split(rows).items():
        local = (record | {"file_name": str(record["file_name"]).split("/")[1]} for record in records(part))
        yield f"{split}/metadata.jsonl", _lines(json.dumps(record, ensure_ascii=False) for record in local)


def _nemo(rows: Sequence[ExportedClip], dataset: Dataset, root: str) -> Manifests:
    def line(row: ExportedClip) -> str:
        record = {"audio_filepath": row.path, "duration": round(row.duration, 6), "text": row.clip.text}
        return json.dumps(record | {"speaker": row.clip.speaker, "id": row.clip.id}, ensure_ascii=False)

    yield "manifest.json", _lines(map(line, rows))
    for split, part in by_split(rows).items():
        yield f"{split}_manifest.json", _lines(map(line, part))


def _common_voice(rows: Sequence[ExportedClip], dataset: Dataset, root: str) -> Manifests:
    def cells(row: ExportedClip) -> Iterator[object]:
        clip = row.clip
        known = {
            "client_id": clip.speaker,
            "path": posixpath.basename(row.path),
            "sentence_id": sha256(clip.text.encode()).hexdigest(),
            "sentence": clip.text,
            "up_votes": int(clip.reviewed),
            "down_votes": 0,
            "age": _age_band(clip.details.get("age", "")),
            "gender": _COMMON_VOICE_GENDERS.get(_gender(clip), ""),
            "accents": clip.details.get("accent", ""),
            "locale": dataset.language,
        }
        return (known.get(column, "") for column in _COMMON_VOICE_COLUMNS)

    tables = {
        "validated": [row for row in rows if row.clip.reviewed],
        "other": [row for row in rows if not row.clip.reviewed],
        "invalidated": [],
        **{split: [row for row in rows if row.clip.split == split] for split in SPLITS},
    }
    for name, part in tables.items():
        yield f"{name}.tsv", _table(_COMMON_VOICE_COLUMNS, map(cells, part), "\t")
    durations = ((posixpath.basename(row.path), round(1000 * row.duration)) for row in rows)
    yield "clip_durations.tsv", _table(("clip", "duration[ms]"), durations, "\t")


def _gender(clip: ChosenRecording) -> str:
    stated = clip.details.get("gender", "").strip().lower()
    return _GENDER_SPELLINGS.get(stated, stated)


def _age_band(age: str) -> str:
    """Return Common Voice's name for an age in years, or nothing if it has none."""
    if age.isdecimal() and len(age) <= 2:
        return _AGE_BANDS[max(int(age) // 10 - 1, 0)]
    return age if age in _AGE_BANDS else ""


FORMATS = {
    "fsdd": Format(
        "FSDD names",
        "recordings",
        _fsdd,
        'import recognizer\ncorpus = recognizer.load_corpus(".")',
        take_in_name=True,
    ),
    "kaldi": Format(
        "Kaldi data directory",
        "audio/{speaker}",
        _kaldi,
        "from lhotse.kaldi import load_kaldi_data_dir\n"
        'recordings, supervisions, _ = load_kaldi_data_dir("train", sampling_rate={rate})',
    ),
    "audiofolder": Format(
        "Hugging Face audiofolder",
        "{split}",
        _audiofolder,
        'from datasets import load_dataset\ndataset = load_dataset("audiofolder", data_dir=".")',
    ),
    "nemo": Format(
        "NeMo manifest",
        "audio/{speaker}",
        _nemo,
        'import json\nrows = [json.loads(line) for line in open("train_manifest.json", encoding="utf-8")]',
    ),
    "commonvoice": Format(
        "Common Voice TSV",
        "clips",
        _common_voice,
        'import pandas\nrows = pandas.read_csv("train.tsv", sep="\\t", dtype=str, keep_default_na=False)',
        note="`validated.tsv` lists the clips that a curator accepted, and `other.tsv` those that nobody has "
        "reviewed. The splits draw on both; a reviewed clip has one up vote.",
    ),
}
