"""The descriptions that go with an export: a dataset card for people, and Croissant metadata for programs."""

import json
import re
from collections import Counter
from collections.abc import Sequence

from recognizer.corpora.readers.listing import INDEX
from recognizer.corpora.writers.dataset import Dataset, ExportedClip
from recognizer.corpora.writers.formats import RECORDS, Format, by_split, records

_CROISSANT_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes "
    "isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace "
    "samplingRate separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
}
_TYPES = {"take": "sc:Integer", "duration": "sc:Float"}
_HUB_LICENCE = re.compile(r"cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-[234]\.0|mit|apache-2\.0")


def dataset_card(dataset: Dataset, rows: Sequence[ExportedClip], layout: Format) -> str:
    licence = "-".join(dataset.licence.lower().split())
    header = {
        "pretty_name": dataset.title,
        "license": licence if _HUB_LICENCE.fullmatch(licence) else "other" if licence else "unknown",
        "task_categories": ["automatic-speech-recognition"],
        **({"language": [dataset.language.split("-")[0]]} if dataset.language else {}),
    }
    counts = Counter(word for row in rows for word in row.clip.text.split(" "))
    splits = [
        (
            split,
            len({row.clip.speaker for row in part}),
            len(part),
            f"{sum(row.duration for row in part) / 60:.1f}",
        )
        for split, part in by_split(rows).items()
    ]
    words = [(word.label, word.prompt, counts[word.label]) for word in dataset.vocabulary]
    version = f"Release {_plain(dataset.version)}, exported" if dataset.version else "Exported"
    paragraphs = [
        # JSON is YAML, and its quoting keeps a title from becoming more keys.
        "\n".join(
            ["---", *(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in header.items())]
        )
        + "\n---",
        f"# {_plain(dataset.title)}",
        _plain(dataset.description),
        f"{_summary(rows)} {dataset.audio} {version} from SpeechLab on {dataset.date.isoformat()}.",
        f"Made by {_plain(dataset.creator)}: {_plain(dataset.url)}",
        "## Licence and consent",
        f"Licence: {_plain(dataset.licence) or 'none stated; ask the owner before using or sharing this'}.",
        *map(_plain, (dataset.credit, *dataset.notes)),
        "A voice can identify a person. Do not try to find out who the speakers are.",
        "## Splits",
        "No speaker is in more than one split."
        if all(row.clip.speaker_known for row in rows)
        else "Some recordings have no known speaker and count as one, so one voice may be in two splits.",
        _markdown_table(("Split", "Speakers", "Recordings", "Minutes"), splits),
        "## Words",
        _markdown_table(("Label", "Prompt", "Times spoken"), words),
        "## Files",
        f"The layout is: {layout.title}. `{INDEX}` lists every recording, as does `{RECORDS}`, "
        "which `croissant.json` describes. "
        "`sha256sum -c SHA256SUMS` checks the files. In tables, a cell that a spreadsheet would run as a "
        "formula starts with an added `'`. From this folder:",
        f"```python\n{layout.usage.format(rate=rows[0].rate)}\n```",
        layout.note,
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def croissant(dataset: Dataset, rows: Sequence[ExportedClip], records_sha256: str) -> str:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"recordings/{column}",
            "name": column,
            "dataType": _TYPES.get(column, "sc:Text"),
            "source": {"fileObject": {"@id": RECORDS}, "extract": {"jsonPath": f"$[*].{column}"}},
        }
        for column in records(rows[:1])[0]
    ]
    kinds = sorted({row.path.rsplit(".", 1)[1] for row in rows})
    metadata = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": dataset.title,
        "description": f"{dataset.description} {_summary(rows)} {dataset.audio}".strip(),
        "url": dataset.url,
        "creator": {"@type": "sc:Organization", "name": dataset.creator},
        "license": dataset.licence,
        "creditText": dataset.credit,
        "inLanguage": dataset.language,
        "version": dataset.version,
        "datePublished": dataset.date.isoformat(),
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": RECORDS,
                "name": RECORDS,
                "contentUrl": RECORDS,
                "encodingFormat": "application/json",
                "sha256": records_sha256,
            },
            {
                "@type": "cr:FileSet",
                "@id": "audio",
                "name": "audio",
                "description": "Each record's file_name is the path of one of these files.",
                "encodingFormat": [f"audio/{kind}" for kind in kinds],
                "includes": [f"**/*.{kind}" for kind in kinds],
            },
        ],
        "recordSet": [{"@type": "cr:RecordSet", "@id": "recordings", "name": "recordings", "field": fields}],
    }
    return (
        json.dumps({key: value for key, value in metadata.items() if value}, ensure_ascii=False, indent=2)
        + "\n"
    )


def _summary(rows: Sequence[ExportedClip]) -> str:
    reviewed = sum(row.clip.reviewed for row in rows)
    speakers = len({row.clip.speaker for row in rows})
    rates = ", ".join(f"{rate:,}" for rate in sorted({row.rate for row in rows}))
    return (
        f"Recordings: {len(rows):,}, of which a curator accepted {reviewed:,}. Speakers: {speakers:,}. "
        f"Sample rate: {rates} Hz."
    )


def _markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [header, ["---"] * len(header), *([_plain(str(cell)) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _plain(text: str) -> str:
    """Escape text, so that Markdown shows it as it is."""
    return re.sub(r"[\\`*_\[\]<>|#&]", r"\\\g<0>", " ".join(text.split()))
