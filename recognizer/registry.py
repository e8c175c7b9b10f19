"""Named, configurable parts, and their text form `name:option=value,option=value`."""

import dataclasses
import logging
import math
import pkgutil
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

from recognizer.errors import SpecError
from recognizer.imports import IMPORT_LOCK
from recognizer.plugins import Plugin, find_plugins, source_digest

MAX_SPEC_LENGTH = 500
_NEXT_OPTION = re.compile(r"(?:(?<!\s)\s+)?[,:]\s*+(?=[\w-]++\s*+=)")
_NAME = re.compile(r"\w[\w.-]{0,59}")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

Value = bool | int | float | str


def spelt(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Option:
    """One setting of a part, described well enough to check a value and to draw a form field."""

    name: str
    default: Value
    help: str = ""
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
            return kind(next((choice for choice in self.choices if choice.lower() == text.lower()), text))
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
    title: ClassVar[str] = ""
    """What pages call it, in lower case unless it starts with a proper name."""
    kind: ClassVar[str] = ""
    """Its registry's word for it, such as `matcher`."""
    source: ClassVar[str] = ""
    """For a registered part from outside this package, a digest of its code as that was imported."""
    _written: ClassVar[str | None] = None
    _why_missing: ClassVar[str] = ""

    def __str__(self) -> str:
        """The text that it was read from, or else its `spec`."""
        return self.spec if self._written is None else self._written

    def __post_init__(self) -> None:
        for setting in self.options():
            setting.check(getattr(self, setting.name))

    @classmethod
    def options(cls) -> list[Option]:
        """Return the fields that text can set: those whose default is a number, a truth value or text."""
        return [
            Option(f.name, float(f.default) if f.type in (float, "float") else f.default, **_details(f))
            for f in dataclasses.fields(cls)
            if f.init and isinstance(f.default, Value)
        ]

    @classmethod
    def summary(cls) -> str:
        """Return the first line of the docstring, which forms and help texts show."""
        return (cls.__doc__ or "").strip().partition("\n")[0]

    @property
    def full_title(self) -> str:
        """Its title with any options as they were written: `dtw:band=10` is "time warping (band=10)"."""
        title, options = self.title or self.name, str(self).partition(":")[2].strip()
        return f"{title} ({options})" if options else title

    @property
    def is_missing(self) -> bool:
        """Whether it only stands for a stored name that no part has here. See `Registry.recall`."""
        return bool(self._why_missing)

    def require_present(self) -> None:
        if self.is_missing:
            raise SpecError(self._why_missing)

    @property
    def is_outside(self) -> bool:
        """Whether it runs code from outside this package, which is then checked as it runs."""
        return not type(self).__module__.startswith(f"{__package__}.")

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
        return self.name, repr(self), self.revision, self.source

    @property
    def why_unsaveable(self) -> str:
        """Why another process could not make this part again from its `spec`, or nothing if it could."""
        return ""


def _details(field: "dataclasses.Field[Any]") -> dict[str, Any]:
    return {name: value for name, value in field.metadata.items() if name in Option.__annotations__}


SAVEABLE: dict[str, type] = {}
Saved = TypeVar("Saved", bound=type)


@overload
def saveable(tag: str, /) -> Callable[[Saved], Saved]: ...
@overload
def saveable(cls: Saved, /) -> Saved: ...
def saveable(tag_or_class: str | type, /) -> Any:
    """Let a dataclass of arrays, numbers, text and other saveable dataclasses go into a recogniser's file.

    Files name the class by the tag in `@saveable("tag")`, which must not change once it is released. With
    a bare `@saveable`, the tag is the class's module and name.
    """

    def mark(cls: Any) -> Any:
        tag = tag_or_class if isinstance(tag_or_class, str) else class_path(cls)
        if class_path(rival := SAVEABLE.get(tag, cls)) != class_path(cls):
            raise SpecError(f"the tag {tag} is used twice, in {rival.__module__} and {cls.__module__}")
        SAVEABLE[tag], cls._saved_as = cls, tag
        return cls

    return mark if isinstance(tag_or_class, str) else mark(tag_or_class)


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

    def __init__(self, kind: str, home: str, base: type[P]) -> None:
        self.kind, self._home, self._base = kind, home, base
        self._registered: dict[str, Any] = {}
        self._contested: dict[str, str] = {}
        self._has_built_in = False
        REGISTRIES.append(self)

    def register(self, name: str, title: str = "") -> Callable[[Registered], Registered]:
        """Return a decorator that makes a class the part of this name, in any letter case.

        Pages call it by its `title`, or by its name if it has none.
        """

        def add(part: Registered) -> Registered:
            self._admit(name, part)
            part.name, part.title, part.kind, part.source = (
                name,
                title or name,
                self.kind,
                source_digest(part),
            )
            self._registered[name.lower()] = part
            return part

        return add

    def _admit(self, name: str, part: Any) -> None:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise SpecError(f"{name!r} cannot name a {self.kind}: use up to 60 letters, digits, - and _")
        if not (isinstance(part, type) and issubclass(part, self._base)):
            raise SpecError(f"the {self.kind} {name} must be a subclass of {self._base.__name__}")
        for field in dataclasses.fields(part):
            if field.init and field.default is field.default_factory is dataclasses.MISSING:
                raise SpecError(f"the option {field.name} of the {self.kind} {name} needs a default")
        if not part.__module__.startswith(f"{__package__}."):
            self._import_built_in()
        rival = self._registered.get(name.lower(), part)
        if class_path(rival) != class_path(part):  # A notebook may run the same definition again.
            clash = f"the {self.kind} {name} is defined twice, in {rival.__module__} and {part.__module__}"
            if rival.source:  # A built-in part keeps its name. Of two outside ones, neither can be trusted.
                self._contested[name.lower()] = clash
            raise SpecError(clash)

    def _import_built_in(self) -> None:
        with IMPORT_LOCK:
            if not self._has_built_in:
                for module in pkgutil.iter_modules(getattr(import_module(self._home), "__path__", [])):
                    if not module.ispkg:
                        import_module(f"{self._home}.{module.name}")
                self._has_built_in = True

    @property
    def parts(self) -> dict[str, type[P]]:
        """Every registered class, by its name in lower case."""
        if not (self._has_built_in and PLUGINS.loaded):
            self._import_built_in()
            PLUGINS.load()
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
                key = key.strip().replace("-", "_")
                key = key if key in options else next((o for o in options if o.lower() == key.lower()), key)
                if key not in options:
                    raise SpecError(f"there is no option {key!r}; it has {', '.join(options) or 'none'}")
                if key in values:
                    raise SpecError(f"{key} is given twice")
                values[key] = options[key].read(value.strip())
            parsed = part(**values)
        except SpecError as error:
            raise SpecError(f"{self.kind} {part.name}: {error}") from None
        vars(parsed)["_written"] = text
        return parsed

    def recall(self, text: str) -> P:
        """Return the part that stored text names or, if it has been removed, a stand-in that cannot run."""
        try:
            return self.parse(text)
        except SpecError as error:
            missing = self._base()
            vars(missing).update(name=text.partition(":")[0], _written=text, _why_missing=str(error))
            return missing

    def _lookup(self, name: str) -> type[P]:
        parts = self.parts
        if name in self._contested:
            raise SpecError(f"{self._contested[name]}; rename one of them")
        if name in parts:
            return parts[name]
        hint = "".join(f" (did you mean {near}?)" for near in get_close_matches(name, parts, n=1))
        broken = "".join(f". {sentence}" for sentence in PLUGINS.failures.values())
        raise SpecError(f"unknown {self.kind} {name!r}{hint}; choose from {', '.join(sorted(parts))}{broken}")


REGISTRIES: list[Registry[Any]] = []


class LoadedPlugins:
    """The plug-ins of this process. Each is imported once, when parts are first needed."""

    def __init__(self) -> None:
        self.loaded = self._started = False
        self.parts: dict[str, list[type[Part]]] = {}
        """The parts that each working plug-in has registered."""
        self.failures: dict[str, str] = {}
        """A sentence about each plug-in that could not be loaded. None of its parts is kept."""

    def load(self) -> Self:
        with IMPORT_LOCK:
            if not self._started:  # A plug-in may ask for a part while it is being imported.
                self._started = True
                for plugin in find_plugins():
                    self._load(plugin)
                self.loaded = True
        return self

    def _load(self, plugin: Plugin) -> None:
        before = self._outside_parts()
        try:
            plugin.load()
        except (Exception, SystemExit) as error:
            for registry, name in self._outside_parts().keys() - before:
                del registry._registered[name]
            cause = f"{type(error).__name__}: {error}".rstrip(".")
            self.failures[plugin.name] = f"The plug-in {plugin.name} could not be loaded ({cause})"
            logging.getLogger(__name__).warning("%s.", self.failures[plugin.name])
        else:
            self.parts[plugin.name] = [
                part for key, part in self._outside_parts().items() if key not in before
            ]

    @staticmethod
    def _outside_parts() -> dict[tuple[Registry[Any], str], type[Part]]:
        return {(r, name): part for r in REGISTRIES for name, part in r._registered.items() if part.source}


PLUGINS = LoadedPlugins()
