"""A translation as an owner edits it: one entry for each form of each text, in a form or in a table."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass

from speechlab.common.stale_forms import CHANGED_MEANWHILE
from speechlab.common.tokens import digest
from speechlab.corpus.models import Study
from speechlab.studio.languages import shipped
from speechlab.studio.languages.catalogue import Catalogue
from speechlab.studio.languages.shipped import Message
from speechlab.studio.terms import own_consent_text

MAX_TEXT_LENGTH, MAX_OWN_TEXT_LENGTH = 1000, 40_000
OWN, OTHER = "This study's own texts", "Every page, and faults"
SECTIONS = {
    "Joining and consent": "join consent terms closed who",
    "Recording": "record booth microphone rehearsal contributor",
    "Finishing and results": "standing nothing results scores confusions live",
    "Your data": "takes own_takes private_link link hand_over withdraw farewell",
}
"""Each heading, with how the names of its source files begin."""
_BRACED = re.compile(r"\{(\w+)\}")


@dataclass
class TranslatedText:
    """One form of a text. It writes `{count}`, which is easier to type right to left than `%(count)s`."""

    message: Message
    form: int
    numbers: str
    """Examples of the numbers that this form is for. It is empty if the text has no plural."""
    english: str
    text: str
    error: str = ""

    @property
    def key(self) -> str:
        """It begins with a letter, so that a spreadsheet does not take it for a number."""
        return f"t{digest(self.message.singular)[:10]}-{self.form}"

    @property
    def section(self) -> str:
        names = [path.rpartition("/")[2] for path in self.message.files]
        found = (
            title for title, stems in SECTIONS.items() for n in names if n.startswith(tuple(stems.split()))
        )
        return next(found, OTHER) if names else OWN


def tidy(text: str) -> str:
    """Return text with the line ends that Django's `gettext` looks it up by."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _braced(message: Message, text: str) -> str:
    return text % {name: f"{{{name}}}" for name in message.placeholders} if message.placeholders else text


def _stored(message: Message, text: str) -> str:
    return _BRACED.sub(r"%(\1)s", text.replace("%", "%%")) if message.placeholders else text


def _messages(study: Study) -> Iterator[Message]:
    general = {message.singular: message for message in shipped.messages()}
    own = (tidy(text) for text in (study.title, study.instructions, own_consent_text(study)))
    yield from (Message(text) for text in dict.fromkeys(own) if text and text not in general)
    yield from general.values()


def entries(study: Study, catalogue: Catalogue) -> list[TranslatedText]:
    """Return every entry with its present translation, in the order of a visit."""
    found = []
    for message in _messages(study):
        for form, examples in enumerate(catalogue.language.plural_examples if message.plural else [[]]):
            english = message.plural if examples and examples != [1] else message.singular
            text = catalogue.translated(message.singular, form)
            numbers = ", ".join(map(str, examples)) + (", …" if len(examples) > 2 else "")
            found.append(
                TranslatedText(message, form, numbers, _braced(message, english), _braced(message, text))
            )
    order = [OWN, *SECTIONS, OTHER]
    return sorted(found, key=lambda entry: order.index(entry.section))


def _problem(entry: TranslatedText) -> str:
    message, longest = entry.message, MAX_TEXT_LENGTH if entry.message.files else MAX_OWN_TEXT_LENGTH
    if len(entry.text) > longest:
        return f"This may have {longest:,} characters."
    if "\0" in entry.text:
        return "This holds a null character."
    used = set(_BRACED.findall(entry.text))
    if unknown := message.files and used - message.placeholders:
        return f"{{{min(unknown)}}} has no value here. Keep the names in braces as they are in English."
    if missing := entry.text and message.placeholders - used - {"count"}:
        return f"This must include {{{min(missing)}}}."
    return ""


def apply(listed: list[TranslatedText], answers: Mapping[str, str], conflicts: Container[str] = ()) -> bool:
    """Put the texts that are given by key into the entries. Return whether every entry is then valid."""
    for entry in listed:
        entry.text = tidy(answers.get(entry.key, entry.text)).strip()
        entry.error = CHANGED_MEANWHILE if entry.key in conflicts else _problem(entry)
    return not any(entry.error for entry in listed)


def own_texts(listed: list[TranslatedText], tag: str) -> shipped.Texts:
    """Return what differs from the shipped translation, so that the rest follows its later corrections."""
    base, texts = Catalogue(tag), dict[str, list[str]]()
    for entry in listed:
        text = _stored(entry.message, entry.text)
        same = text == base.translated(entry.message.singular, entry.form)
        texts.setdefault(entry.message.singular, []).append("" if same else text)
    return {singular: forms for singular, forms in texts.items() if any(forms)}
