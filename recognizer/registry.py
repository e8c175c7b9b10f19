"""Named, configurable parts, and their text form `name:option=value,option=value`."""

import dataclasses
import math
import pkgutil
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from recognizer.digests import PACKAGE, digest
from recognizer.errors import SpecError
from recognizer.imports import IMPORT_LOCK

MAX_SPEC_LENGTH = 500
_NEXT_OPTION = re.compile(r"\s*[,:]\s*(?=[\w-]+\s*=)")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

Value = bool | int | float | str


def spelt(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Option:
    """One setting of a part, described well enough to check a value and to draw a form field."""

    name: str
    default: Value
    help: str
    choices: tuple[str, ...] = ()
    low: float = -math.inf
    high: float = math.inf
    zero: str = ""
    """What 0 stands for, where it is not a quantity."""

    def read(self, text: str) -> Value:
        """Return the value that `text` spells, in the type of the default."""
        kind = type(self.default)
        try:
            if kind is bool:
                return _TRUTH[text.lower()]
            return kind(text.lower() if self.choices else text)
        except (KeyError, ValueError):
            wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
            raise SpecError(f"{self.name} must be {wanted}, not {text!r}") from None

    def check(self, value: Value) -> None:
        if self.choices and value not in self.choices:
            raise SpecError(f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}")
        if not isinstance(value, str) and not (math.isfinite(value) and self.low <= value <= self.high):
            raise SpecError(f"{self.name} must be from {self.low:g} to {self.high:g}, not {value!r}")


def option(
    default: Value,
    help: str,
    *,
    choices: Sequence[str] = (),
    low: float = -1e9,
    high: float = 1e9,
    zero: str = "",
) -> Any:
    """Declare a setting as a field of a frozen dataclass.

    Args:
        default: The value when none is given. Its type is the setting's type.
        help: What forms say about it.
        choices: The values that a text setting may have, if they are limited.
        low: The least that a number may be.
        high: The most that a number may be.
        zero: What 0 stands for, where it is not a quantity, such as "no limit".
    """
    details = {"help": help, "choices": tuple(choices), "low": low, "high": high, "zero": zero}
    return dataclasses.field(default=default, metadata=details)


@dataclass(frozen=True)
class Part:
    """A front end, stage, matcher, endpointer or protocol. It stores settings; data arrives later."""

    name: ClassVar[str]

    def __post_init__(self) -> None:
        for setting in self.options():
            setting.check(getattr(self, setting.name))

    @classmethod
    def options(cls) -> list[Option]:
        return [Option(f.name, f.default, **f.metadata) for f in dataclasses.fields(cls)]  # type: ignore[arg-type]

    @classmethod
    def summary(cls) -> str:
        """The first line of the docstring, which forms and help texts show."""
        return (cls.__doc__ or "").strip().splitlines()[0]

    @property
    def spec(self) -> str:
        """The shortest text that `Registry.parse` turns back into this part."""
        changed = [
            f"{o.name}={spelt(value)}"
            for o in self.options()
            if (value := getattr(self, o.name)) != o.default
        ]
        return f"{self.name}:{','.join(changed)}" if changed else self.name

    @property
    def revision(self) -> str:
        """The version of anything outside the code that it computes with, such as a pretrained model."""
        return ""

    @property
    def identity(self) -> tuple[str, ...]:
        """What stands for the part in cache keys, beside the version of this package."""
        return self.name, repr(self), self.revision, _outside_source(type(self).__mro__)

    @property
    def why_unsaveable(self) -> str:
        """Why another process could not make this part again from its `spec`, or nothing if it could."""
        return ""


@cache
def _outside_source(classes: tuple[type, ...]) -> str:
    """Return a digest of the files outside this package that define some classes."""
    modules = (sys.modules.get(base.__module__) for base in classes)
    paths = (Path(file) for module in modules if (file := getattr(module, "__file__", None)))
    return digest([path.read_bytes() for path in paths if not path.is_relative_to(PACKAGE)])


SAVEABLE: dict[str, type] = {}
Saved = TypeVar("Saved", bound=type)


def saveable(cls: Saved) -> Saved:
    """Let a dataclass of arrays, numbers, text and other saveable dataclasses go into a recogniser's file.

    Files name the class by its module and name, so neither may change once it is released.
    """
    SAVEABLE[class_path(cls)] = cls
    return cls


def class_path(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


P = TypeVar("P", bound=Part)
Registered = TypeVar("Registered", bound=type[Part])


class Registry(Generic[P]):
    """The parts of one kind.

    Every module directly inside `home` is imported on first use, so that adding a part takes one module
    and its decorator. Web pages list the parts too, so those modules import numba and SciPy inside
    functions, and compiled code lives in subpackages, which are not searched.
    """

    def __init__(self, kind: str, home: str) -> None:
        self.kind = kind
        self._home = home
        self._registered: dict[str, Any] = {}

    def register(self, name: str) -> Callable[[Registered], Registered]:
        def add(part: Registered) -> Registered:
            part.name = name
            self._registered[name] = part
            return part

        return add

    @cached_property
    def parts(self) -> dict[str, type[P]]:
        """Every registered class, by name."""
        with IMPORT_LOCK:
            for module in pkgutil.iter_modules(getattr(import_module(self._home), "__path__", [])):
                if not module.ispkg:
                    import_module(f"{self._home}.{module.name}")
        return self._registered

    def parse(self, text: str) -> P:
        """Return the part that `text` names. A bare value goes to the first option, as in `takes:4`."""
        if len(text) > MAX_SPEC_LENGTH:
            raise SpecError(f"a {self.kind} takes at most {MAX_SPEC_LENGTH} characters, not {len(text)}")
        name, _, settings = text.partition(":")
        part = self._lookup(name.strip().lower())
        options = {o.name: o for o in part.options()}
        values: dict[str, Value] = {}
        try:
            for setting in filter(None, _NEXT_OPTION.split(settings.strip())):
                key, named, value = setting.partition("=")
                if not named:
                    key, value = next(iter(options), setting), setting
                key = key.strip().lower().replace("-", "_")
                if key not in options:
                    raise SpecError(f"there is no option {key!r}; it has {', '.join(options) or 'none'}")
                if key in values:
                    raise SpecError(f"{key} is given twice")
                values[key] = options[key].read(value.strip())
            return part(**values)
        except SpecError as error:
            raise SpecError(f"{self.kind} {part.name}: {error}") from None

    def _lookup(self, name: str) -> type[P]:
        if name in self.parts:
            return self.parts[name]
        hint = "".join(f" (did you mean {near}?)" for near in get_close_matches(name, self.parts, n=1))
        raise SpecError(f"unknown {self.kind} {name!r}{hint}; choose from {', '.join(sorted(self.parts))}")
