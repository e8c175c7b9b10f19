"""What an evaluation is asked to do, and the systems and protocols that this comes to."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from recognizer.errors import SpecError
from recognizer.evaluation.protocols import DEFAULT_PROTOCOL, PROTOCOLS, Protocol
from recognizer.quantities import Decibels
from recognizer.registry import Part
from recognizer.systems.recipes import PRESETS
from recognizer.systems.system import System, resolve

Setup = tuple[System, Protocol]
"""A system, and the protocol that it is tested under."""


@dataclass(frozen=True)
class Settings:
    """`dataclasses.asdict` gives JSON, and `Settings(**that)` reads it back."""

    features: tuple[Any, ...] = ()
    matchers: tuple[Any, ...] = ()
    """Each is text or, in a program, a part. `systems.system.resolve` says what they come to."""
    protocol: str | None = None
    endpoints: str | None = None
    """Like `protocol`, it overrides a preset's own when given."""
    noise: tuple[str, ...] = ()
    snr: tuple[Decibels | None, ...] = ()
    training_noise: tuple[str, ...] = ()
    channel: str = "none"
    seed: int = 0
    preset: str | None = None

    def __post_init__(self) -> None:
        for name in ("features", "matchers", "noise", "snr", "training_noise"):
            given = getattr(self, name)
            values = (
                () if given is None else [given] if isinstance(given, str | PurePath | int | float) else given
            )
            tidy = values if name == "snr" else (v if isinstance(v, Part) else str(v).strip() for v in values)
            object.__setattr__(self, name, tuple(dict.fromkeys(tidy)))

    def setups(self, *, strings: bool = False) -> list[Setup]:
        """Return every system with its protocol, or raise SpecError with the reason why one cannot apply."""
        usual = PROTOCOLS.parse(self.protocol or DEFAULT_PROTOCOL)
        named: dict[str, Any] = {"preset": self.preset, "endpoints": self.endpoints}
        setups = []
        for system in resolve(self.features, self.matchers, **named, protocol=usual.recipe, strings=strings):
            published = system.preset and not self.protocol and PRESETS[system.preset].protocol
            protocol = PROTOCOLS.parse(published) if published else usual
            if protocol.scores_speaker and system.adapts:
                raise SpecError(
                    f"{system.features} with {system.matcher} uses the test speaker's other audio, which "
                    f"would give the answer away under {protocol}, where who was speaking is scored"
                )
            setups.append((system, protocol))
        return list(dict.fromkeys(setups))


CORE = Settings(("ar16", "linear17", "bark17", "mfcc"), ("aligned", "dtw-basic", "dtw"), DEFAULT_PROTOCOL)
"""The twelve combinations that the web app evaluates without being asked."""


def setup_fields(system: System, protocol: Protocol) -> dict[str, str]:
    """Return the texts that stand for a system and its protocol in JSON and in stored rows."""
    return {
        "features": system.features,
        "matcher": system.matcher,
        "protocol": str(protocol),
        "endpoints": system.endpoints,
        "recipe": system.preset,
    }


def stored_setup(features: str, matcher: str, protocol: str, endpoints: str, recipe: str = "") -> Setup:
    """Read what `setup_fields` gave, even if a part has since been removed."""
    return System.stored(features, matcher, endpoints, recipe), Protocol.stored(protocol)
