"""Where contributors who read another language would meet English."""

import re
from collections.abc import Iterable
from typing import Any

from speechlab.corpus.models import Study
from speechlab.studio.languages import choosing, editing, shipped
from speechlab.studio.languages.catalogue import Catalogue
from speechlab.studio.languages.language import ENGLISH, primary
from speechlab.studio.terms import DEFAULT_PARAGRAPHS

ENGLISH_SHARE = 1 / 3
"""A line of the owner's is taken for English once this share of its words are among the studio's own."""


def _words(texts: Iterable[str]) -> list[str]:
    return re.findall(r"\w+", " ".join(texts).lower())


def in_english(study: Study, catalogue: Catalogue) -> list[editing.TranslatedText]:
    """Return SpeechLab's texts that lack a translation, and those of the owner's that need one."""
    if primary(catalogue.tag) == ENGLISH:
        return []
    entries = editing.entries(study, catalogue)
    english = set(_words(message.singular for message in shipped.messages()))
    english -= set(_words(entry.text for entry in entries))

    def has_english(text: str) -> bool:
        for paragraph in DEFAULT_PARAGRAPHS:  # these are translated wherever they stand
            text = text.replace(paragraph, "")
        lines = filter(None, (_words([line]) for line in text.splitlines()))
        return any(sum(word in english for word in line) >= ENGLISH_SHARE * len(line) for line in lines)

    return [
        entry for entry in entries if not entry.text and (entry.message.files or has_english(entry.english))
    ]


def warning(study: Study) -> dict[str, Any]:
    """Return the context of `studio/owner/in_english.html`, for the language that contributors start in."""
    if not (tag := choosing.study_default(study, list(study.translations.all()))):
        return {"untranslated": study.language}
    catalogue = choosing.catalogue_of(study, tag)
    return {"first_catalogue": catalogue, "in_english": in_english(study, catalogue)}
