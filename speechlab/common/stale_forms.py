"""Keeps a form that has stood open from undoing what was saved meanwhile.

The page sends back a digest of each value that it showed. A field that the person left alone then takes
today's value, and one that both they and someone else have changed is put to them again.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django import forms
from django.http import QueryDict

from speechlab.common.tokens import digest

SHOWN = "shown"
"""The hidden field. A request without it is taken as it is."""
CHANGED_MEANWHILE = (
    "This was changed after you opened the page. Save again to replace that change with yours."
)

Values = Mapping[str, list[str]]
"""What a browser would send for each field."""


def _digest(values: list[str]) -> str:
    lines = ("\n".join(value.strip().splitlines()) for value in values)
    return digest(json.dumps(sorted(filter(None, lines))))[:12]


def shown(present: Values) -> str:
    """Return the value of the hidden field."""
    return json.dumps({name: _digest(values) for name, values in present.items()})


def merged(sent: QueryDict, present: Values) -> tuple[QueryDict, list[str]]:
    """Return what was sent with the untouched fields brought up to date, and the fields that conflict."""
    data, conflicts, earlier = sent.copy(), [], {}
    with suppress(ValueError, TypeError, RecursionError):
        earlier = dict(json.loads(sent.get(SHOWN, "")))
    for name, values in present.items():
        now, wanted = _digest(values), _digest(sent.getlist(name))
        if earlier.get(name, now) == now or wanted == now:
            continue
        if wanted == earlier[name]:
            data.setlist(name, values)
        else:
            conflicts.append(name)
    return data, conflicts


class MergingForm(forms.ModelForm):
    """Its template must send `form.shown` in a hidden field named `shown`."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        present = {
            name: _as_sent(self.get_initial_for_field(field, name)) for name, field in self.fields.items()
        }
        self.shown, self._conflicts = shown(present), list[str]()
        if self.is_bound:
            self.data, self._conflicts = merged(self.data, present)  # type: ignore[arg-type]

    def full_clean(self) -> None:
        super().full_clean()
        for name in self._conflicts:
            self.add_error(name, CHANGED_MEANWHILE)


def _as_sent(value: Any) -> list[str]:
    if value is None or isinstance(value, bool):
        return ["on"] if value else []
    return list(map(str, value)) if isinstance(value, list) else [str(value)]
