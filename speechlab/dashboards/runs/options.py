"""Form fields for the options of any registered part. Several values in a field make a sweep."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from django import forms

from recognizer.errors import SpecError
from recognizer.evaluation.protocols import Split, Takes
from recognizer.registry import MAX_SPEC_LENGTH, Option, Part, Value, spelt
from recognizer.systems.system import MAX_SYSTEMS

MOST_VALUES = 100
_RANGE = re.compile(r"(\d{1,9})(?:\.\.|[-–])(\d{1,9})")
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])\d+,\d+(?![\d,.])")


class TypedValues(forms.CharField):
    def __init__(self, option: Option, **details: Any) -> None:
        self.option = option
        widget = forms.TextInput({"placeholder": spelt(option.default), "autocomplete": "off"})
        super().__init__(max_length=MAX_SPEC_LENGTH, widget=widget, **details)

    def values(self, text: str) -> list[Value]:
        return [self.option.read(word) for word in self._words(text)]

    def _words(self, text: str) -> list[str]:
        kind = type(self.option.default)
        if kind is str:  # a comma may belong to the value, as in a list of coefficients
            return [word.strip() for word in text.split(";") if word.strip()]
        if kind is float and (found := _DECIMAL_COMMA.search(text)):
            one, two = found[0].replace(",", "."), found[0].replace(",", " ")
            raise SpecError(f"{found[0]} could be one number or two: write {one} or {two}")
        words: list[str] = []
        for word in re.findall(
            r"[^\s,;]+", re.sub(r"(?:(?<!\s)\s+)?(\.\.|–)\s*", r"\1", text.replace("−", "-"))
        ):
            if not (ends := _RANGE.fullmatch(word)):
                words.append(word)
                continue
            first, last = sorted(map(int, ends.groups()))
            words += map(str, range(first, last + 1)[: MOST_VALUES + 1])
        if len(words) > MOST_VALUES:
            raise SpecError(f"a sweep takes at most {MOST_VALUES} values")
        return words


class TickedValues(forms.MultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def __init__(self, option: Option, **details: Any) -> None:
        self.option = option
        names = option.choices or ("true", "false")
        super().__init__(choices=[(name, name) for name in names], initial=[spelt(option.default)], **details)

    def values(self, ticked: Sequence[str]) -> list[Value]:
        return list(map(self.option.read, ticked))


def field_for(option: Option) -> TypedValues | TickedValues:
    kind = TickedValues if option.choices or isinstance(option.default, bool) else TypedValues
    return kind(option, label=option.name, help_text=option.help, required=False)


def specs(part: type[Part], values: Mapping[str, Sequence[Value]]) -> list[str]:
    """The part under every combination of these values of its options, as text."""
    check_count(math.prod(map(len, values.values())))
    return [_spec(part(**dict(zip(values, chosen, strict=True)))) for chosen in product(*values.values())]


def _spec(part: Part) -> str:
    """People write `takes:4`, even where 4 is the default."""
    return f"{part.name}:{part.k}" if isinstance(part, Takes | Split) else part.spec


def check_count(combinations: int) -> None:
    if combinations > MAX_SYSTEMS:
        raise SpecError(f"a run takes at most {MAX_SYSTEMS} combinations, not {combinations:,}")
