"""The texts that contributors see, and the translations that come with SpeechLab.

They are gettext catalogues, read from their source form so that nothing has to be compiled.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from speechlab.studio.languages.language import ENGLISH

if TYPE_CHECKING:
    from babel.messages import Catalog

LOCALE = Path(__file__).resolve().parents[1] / "locale"
TEMPLATE = LOCALE / "django.pot"
PLACEHOLDER = re.compile(r"%\((\w+)\)s")

Texts = dict[str, list[str]]
"""The forms of each translation, by the English singular. An empty form is not translated."""


@dataclass(frozen=True)
class Message:
    """An English text, and the source files that use it."""

    singular: str
    plural: str = ""
    files: tuple[str, ...] = ()

    @property
    def placeholders(self) -> set[str]:
        return set(PLACEHOLDER.findall(self.singular)) if self.files else set()


def catalogue_path(tag: str) -> Path:
    return LOCALE / tag / "LC_MESSAGES" / "django.po"


def read_catalogue(path: Path) -> "Catalog":
    from babel.messages.pofile import read_po

    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


def _forms(text: str | list[str] | tuple[str, ...] | None) -> list[str]:
    return [text] if isinstance(text, str) else list(text or ())


@cache
def tags() -> tuple[str, ...]:
    return (ENGLISH, *sorted(path.name for path in LOCALE.iterdir() if path.is_dir()))


@cache
def messages() -> tuple[Message, ...]:
    found = []
    for entry in read_catalogue(TEMPLATE):
        singular, plural, *_ = [*_forms(entry.id), ""]
        if singular:
            found.append(Message(singular, plural, tuple(name for name, _ in entry.locations)))
    return tuple(found)


@cache
def texts(tag: str) -> Texts:
    """Return the translations into one of `tags()`."""
    if tag == ENGLISH:
        return {}
    entries = (entry for entry in read_catalogue(catalogue_path(tag)) if entry.id and not entry.fuzzy)
    return {_forms(entry.id)[0]: _forms(entry.string) for entry in entries}
