"""What a contributor said against what was heard, in their own prompts and in a form that fits a phone."""

from collections.abc import Mapping
from typing import Any

from speechlab.corpus.models import Study

MAX_MATRIX_WORDS = 12
"""More columns than this do not fit a phone, so a larger vocabulary gets a list of its mistakes."""


def confusions(study: Study, confusion: Mapping[str, Mapping[str, int]]) -> dict[str, Any]:
    """Return the context of `studio/confusions.html`, from the counts of each word heard for each word said.

    A word that was missed or inserted in a string is paired with a dash.
    """
    prompts = {word["label"]: word["prompt"] for word in study.words}
    pairs = [(said, heard, count) for said, row in confusion.items() for heard, count in row.items() if count]
    seen = {word for said, heard, _ in pairs for word in (said, heard)}
    words = [label for label in prompts if label in seen]
    if len(words) > MAX_MATRIX_WORDS:
        wrong = sorted((pair for pair in pairs if pair[0] != pair[1]), key=lambda pair: -pair[2])
        return {
            "mistakes": [(prompts.get(said, "–"), prompts.get(heard, "–"), n) for said, heard, n in wrong]
        }
    words += sorted(seen - set(words))
    columns = [word for word in words if word in prompts or any(heard == word for _, heard, _ in pairs)]
    rows = [
        (prompts.get(said, "–"), [(confusion[said].get(heard, 0), heard == said) for heard in columns])
        for said in words
        if said in confusion
    ]
    return {"heard": [prompts.get(word, "–") for word in columns], "rows": rows}
