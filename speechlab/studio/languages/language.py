"""What the Unicode CLDR knows about a language: its name, direction, plural forms and formats."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from django.core.validators import RegexValidator

if TYPE_CHECKING:
    from babel import Locale

ENGLISH = "en"
MAX_TAG_LENGTH = 35
PLURAL_CATEGORIES = ("zero", "one", "two", "few", "many", "other")
PLURAL_PERIOD = 100
"""From this number on, a number's plural form depends on its last two digits."""

validate_tag = RegexValidator(r"^[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*\Z", "Write a tag such as cy or pt-BR.")


def primary(tag: str) -> str:
    """Return the language of a tag without its script and region: `pt` for `pt-BR`."""
    return tag.partition("-")[0].lower()


@dataclass(frozen=True)
class Language:
    """A language tag. One that the CLDR does not know gets English plural forms and formats."""

    tag: str

    @cached_property
    def _known(self) -> "Locale | None":
        from babel import Locale, UnknownLocaleError

        for tag in (self.tag, primary(self.tag)):
            with suppress(UnknownLocaleError, ValueError):
                return Locale.parse(tag, sep="-")
        return None

    @cached_property
    def likely(self) -> tuple[str, str | None, str | None]:
        """The language, script and region, filled in from likely subtags: `zh`, `Hant`, `TW` for `zh-TW`."""
        from babel.core import get_global, parse_locale

        try:
            code, region, script, *_ = parse_locale(self.tag, sep="-")
        except ValueError:  # it has a subtag that says nothing of these, such as a private one
            shorter = self.tag.rpartition("-")[0]
            return language(shorter).likely if shorter else (self.tag.lower(), None, None)
        code = get_global("language_aliases").get(code, code).partition("_")[0]
        table = get_global("likely_subtags")
        fullest = next(filter(None, map(table.get, (f"{code}_{script}", f"{code}_{region}", code))), code)
        _, likely_region, likely_script, *_ = parse_locale(fullest)
        return code, script or likely_script, region or likely_region

    @property
    def own_name(self) -> str:
        return (self._known and self._known.get_display_name()) or self.tag

    @property
    def english_name(self) -> str:
        return (self._known and self._known.english_name) or self.tag

    @property
    def right_to_left(self) -> bool:
        return bool(self._known and self._known.text_direction == "rtl")

    @cached_property
    def plural_forms(self) -> tuple[int, ...]:
        """The index of the plural form of each number up to twice `PLURAL_PERIOD`."""
        rule = self._known.plural_form if self._known else lambda n: "one" if n == 1 else "other"
        categories = [rule(number) for number in range(2 * PLURAL_PERIOD)]
        used = [category for category in PLURAL_CATEGORIES if category in categories]
        return tuple(map(used.index, categories))

    def plural_form(self, number: int) -> int:
        return self.plural_forms[min(number, PLURAL_PERIOD + number % PLURAL_PERIOD)]

    @cached_property
    def plural_examples(self) -> list[list[int]]:
        """The first few numbers that take each plural form."""
        forms = self.plural_forms
        return [[n for n, each in enumerate(forms) if each == form][:3] for form in range(max(forms) + 1)]

    def date(self, moment: datetime) -> str:
        from babel.dates import format_date

        return format_date(moment, "long", self._known) if self._known else f"{moment:%Y-%m-%d}"

    def percent(self, share: float) -> str:
        from babel.numbers import format_percent

        return format_percent(round(share, 3), locale=self._known or ENGLISH, decimal_quantization=False)


language = lru_cache(maxsize=256)(Language)
