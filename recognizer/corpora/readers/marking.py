"""The pattern that a person means by marking the word, speaker and take in one path."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from recognizer.corpora.readers.clues import PART, Clues
from recognizer.corpora.readers.pattern import SEPARATORS


class _Piece(NamedTuple):
    role: str | None
    """Empty for text to ignore, and None for separators."""
    text: str


def pattern_from_marks(example: str, marks: Mapping[str, range], clues: Clues) -> str:
    """Return the pattern of `example`, a path without its extension, given the places of each field."""

    def role_at(place: int) -> str | None:
        marked = (role for role, places in marks.items() if place in places and example[place] != "/")
        return next(marked, None if example[place] in SEPARATORS + "/" else "")

    first = example.rfind("/", 0, min(places.start for places in marks.values())) + 1
    pieces = [
        _Piece(role, "".join(example[place] for place in places))
        for role, places in groupby(range(first, len(example)), role_at)
    ]
    text = "".join(
        "".join(piece.text for piece in run) if is_separator else _fields(list(run), clues)
        for is_separator, run in groupby(pieces, lambda piece: piece.role is None)
    )
    # A folder or a name with no mark in it may have any form.
    return "/".join(part if PART.findall(part.replace("{}", "")) else "{}" for part in text.split("/"))


def _fields(run: list[_Piece], clues: Clues) -> str:
    """Return the fields of pieces that no separator divides. One has any length, and the rest a shape."""
    shapes = []
    for index, (role, text) in enumerate(run):
        beside = [piece.text[-1] for piece in run[:index][-1:]] + [p.text[0] for p in run[index + 1 :][:1]]
        if text.isdecimal() and not any(map(str.isdecimal, beside)):
            shapes.append("digits")
        elif role == "take" and len(text) == 1 and text.isalpha():
            shapes.append("letter")
        else:
            shapes.append(
                "known" if role == "word" and text.isalpha() and clues.meaning(text) else str(len(text))
            )
    free = [index for index, piece in enumerate(run) if piece.role != "take"]
    if free:
        shapes[max(free, key=lambda index: (shapes[index].isdecimal(), not run[index].role, index))] = ""
    return "".join(_field(piece, shape, clues) for piece, shape in zip(run, shapes, strict=True))


def _field(piece: _Piece, shape: str, clues: Clues) -> str:
    parts = PART.findall(piece.text)
    if shape and (piece.role, shape) != ("take", "digits"):
        return f"{{{piece.role}:{shape}}}"
    if (
        piece.role == "word"
        and parts[1:]
        and all(map(clues.meaning, parts))
        and not clues.meaning(piece.text)
    ):
        return f"{{words:{piece.text.removeprefix(parts[0]).partition(parts[1])[0]}}}"
    return "{word+}" if piece.role == "word" and parts[1:] else f"{{{piece.role}}}"
