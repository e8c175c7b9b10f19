"""A study's texts in one language, as the catalogue behind Django's `gettext` and `ngettext`."""

from collections.abc import Iterator
from contextlib import contextmanager
from gettext import NullTranslations
from typing import Any

from django.utils.translation import trans_real

from speechlab.studio.languages import shipped
from speechlab.studio.languages.language import ENGLISH, language, primary
from speechlab.studio.models import Translation


class Catalogue(NullTranslations):
    """The owner's texts come first, then the shipped translation, and English last."""

    def __init__(self, tag: str = ENGLISH, own: Translation | None = None) -> None:
        super().__init__()
        self.tag, self.language, self.own = tag, language(tag), own
        self.shipped = shipped.texts(primary(tag)) if primary(tag) in shipped.tags() else {}

    def translated(self, singular: str, form: int = 0) -> str:
        """Return one form of a text, or an empty string if it has no translation."""
        for texts in (self.own.texts if self.own else {}, self.shipped):
            if form < len(forms := texts.get(singular, ())) and forms[form]:
                return forms[form]
        return ""

    def gettext(self, message: str) -> str:
        return self.translated(message) or message

    def ngettext(self, msgid1: str, msgid2: str, n: int) -> str:
        return self.translated(msgid1, self.language.plural_form(n)) or (msgid1 if n == 1 else msgid2)

    def to_language(self) -> str:
        return self.tag

    @property
    def right_to_left(self) -> bool:
        return self.own.right_to_left if self.own else self.language.right_to_left

    @property
    def model_translated(self) -> bool:
        """Whether it rests on a shipped translation that nobody has checked for this study."""
        return bool(self.shipped) and not (self.own and self.own.checked)

    def for_scripts(self) -> dict[str, Any]:
        """Return what `static/studio/text.js` needs."""
        forms = range(len(self.language.plural_examples))
        texts = {
            message.singular: [self.translated(message.singular, form) for form in forms if message.plural]
            or [self.translated(message.singular)]
            for message in shipped.messages()
            if any(name.endswith(".js") for name in message.files)
        }
        return {"texts": texts, "pluralForms": self.language.plural_forms}


# Django activates a catalogue only by language code, and keeps one for each code. A study's texts change
# while the server runs, so these two functions use the slot that `translation.activate` fills.


def active() -> Catalogue:
    current = getattr(trans_real._active, "value", None)  # type: ignore[attr-defined]
    return current if isinstance(current, Catalogue) else Catalogue()


@contextmanager
def activated(catalogue: Catalogue) -> Iterator[None]:
    slot = trans_real._active  # type: ignore[attr-defined]
    outer, slot.value = getattr(slot, "value", None), catalogue
    try:
        yield
    finally:
        trans_real.deactivate()
        if outer:
            slot.value = outer
