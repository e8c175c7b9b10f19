"""What an evaluation is asked to do, and the systems that this comes to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

from recognizer.errors import SpecError
from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.quantities import Decibels
from recognizer.systems.chain import DEFAULT_ENDPOINTS, System
from recognizer.systems.recipes import PRESETS, Recipe, recommended

MAX_SYSTEMS = 500
RECOMMENDED = "recommended"
DEFAULT_FEATURE = "mfcc"
DEFAULT_MATCHER = "dtw"
DEFAULT_PROTOCOL = "loo"


@dataclass(frozen=True)
class Settings:
    """`dataclasses.asdict` gives JSON, and `Settings(**that)` reads it back."""

    features: tuple[str, ...] = ()
    """Features, presets or `recommended`. With no matchers either, the recommended recipe."""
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
            tidy = values if name == "snr" else (str(value).strip() for value in values)
            object.__setattr__(self, name, tuple(dict.fromkeys(tidy)))

    def with_preset(self, preset: str | None) -> "Settings":
        if preset and preset.lower() not in PRESETS:
            raise SpecError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
        return replace(self, features=(preset, *self.features)) if preset else self

    def systems(self, *, strings: bool = False) -> list[System]:
        """Every combination, or SpecError with the reason why one cannot apply."""
        if (asked := max(len(self.features), 1) * max(len(self.matchers), 1)) > MAX_SYSTEMS:
            raise SpecError(f"a run takes at most {MAX_SYSTEMS} combinations, not {asked}")
        systems = list(
            dict.fromkeys(
                System(feature, matcher, self.protocol or recipe.protocol, self.endpoints or recipe.endpoints)
                for recipe in self._recipes(strings)
                for feature in recipe.features
                for matcher in self.matchers or recipe.matchers
            )
        )
        for system in systems:
            system.chain.front_end.require()
        return systems

    def _recipes(self, strings: bool) -> Iterator[Recipe]:
        for name in self.features or [DEFAULT_FEATURE if self.matchers else RECOMMENDED]:
            if name.lower() == RECOMMENDED:
                yield recommended(PROTOCOLS.parse(self.protocol or DEFAULT_PROTOCOL).name, strings=strings)
            elif name.lower() in PRESETS:
                yield PRESETS[name.lower()]
            else:
                yield Recipe((name,), (DEFAULT_MATCHER,), DEFAULT_ENDPOINTS, DEFAULT_PROTOCOL)
