"""What an evaluation is asked to do, and the systems that this comes to."""

from dataclasses import dataclass, replace
from pathlib import PurePath

from recognizer.errors import SpecError
from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.evaluation.system import System
from recognizer.quantities import Decibels
from recognizer.registry import GivenPart
from recognizer.systems import recipes
from recognizer.systems.validation import check_ensemble

MAX_SYSTEMS = 500


@dataclass(frozen=True)
class Settings:
    """`dataclasses.asdict` gives JSON, and `Settings(**that)` reads it back."""

    features: tuple[str, ...] = ()
    """Features or presets. With no matchers either, the recommended recipe."""
    matchers: tuple[str, ...] = ()
    protocol: str | None = None
    endpoints: str | None = None
    """Like `matchers` and `protocol`, it overrides a preset's own when given."""
    noise: tuple[str, ...] = ()
    snr: tuple[Decibels, ...] = ()
    training_noise: tuple[str, ...] = ()
    channel: str = "none"
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("features", "matchers", "noise", "snr", "training_noise"):
            given = getattr(self, name)
            values = (
                () if given is None else [given] if isinstance(given, str | PurePath | int | float) else given
            )
            tidy = values if name == "snr" else map(_stripped, values)
            object.__setattr__(self, name, tuple(dict.fromkeys(tidy)))

    def with_preset(self, preset: str | None) -> "Settings":
        return replace(self, features=(recipes.check_preset(preset), *self.features)) if preset else self

    def systems(self, *, strings: bool = False) -> list[System]:
        """Return every combination, or raise SpecError with the reason why one cannot apply."""
        if (asked := max(len(self.features), 1) * max(len(self.matchers), 1)) > MAX_SYSTEMS:
            raise SpecError(f"a run takes at most {MAX_SYSTEMS} combinations, not {asked}")
        protocol = PROTOCOLS.parse(self.protocol or recipes.DEFAULT_PROTOCOL).recipe
        names = self.features or [recipes.default_name(self.matchers)]
        systems = dict.fromkeys(
            System(
                feature,
                matcher,
                self.protocol or recipe.protocol,
                self.endpoints or recipe.endpoints,
                recipe.name if matcher in recipe.matchers else "",
            )
            for recipe in (recipes.find(name, protocol, strings=strings) for name in names)
            for feature in recipe.features
            for matcher in self.matchers or recipe.matchers
        )
        for system in systems:
            check_ensemble(system.ensemble)
        return list(systems)


def _stripped(value: object) -> str:
    return value if isinstance(value, GivenPart) else str(value).strip()
