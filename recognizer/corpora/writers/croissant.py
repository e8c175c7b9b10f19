"""An export's description for programs, as Croissant metadata."""

import json
from collections.abc import Sequence

from recognizer.corpora.writers.card import citation, summary
from recognizer.corpora.writers.dataset import Dataset, ExportedClip
from recognizer.corpora.writers.formats import RECORDS, records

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
        "description": f"{dataset.description} {summary(rows)} {dataset.audio}".strip(),
        "url": dataset.url,
        "creator": {"@type": "sc:Organization", "name": dataset.creator},
        "license": dataset.licence,
        "creditText": dataset.credit,
        "citeAs": citation(dataset),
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
