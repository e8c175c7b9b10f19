"""One cell of an evaluation's grid."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from recognizer.errors import SpecError
from recognizer.evaluation.protocols import PROTOCOLS, Protocol
from recognizer.systems.ensemble import Ensemble

OUTSIDE = "outside"


@dataclass(frozen=True)
class System:
    """A feature, a matcher and an endpointer under a protocol, as text. The parts are parsed on first use."""

    features: str
    matcher: str
    protocol: str
    endpoints: str
    recipe: str = field(default="", compare=False)
    """The preset that it came from, if its feature and matcher are that preset's own."""

    def __str__(self) -> str:
        return self.features if self.is_outside else f"{self.features} × {self.matcher}"

    @classmethod
    def outside(cls, name: str) -> Self:
        """Return a system that ran elsewhere, of which only the name and the transcripts are known."""
        return cls(name, "", OUTSIDE, "", OUTSIDE)

    @property
    def is_outside(self) -> bool:
        return self.recipe == OUTSIDE

    @property
    def is_fused_recipe(self) -> bool:
        """Whether reports give its preset's name, since its parts would fill several lines."""
        return bool(self.recipe) and not self.is_outside and "&" in self.features

    @cached_property
    def ensemble(self) -> Ensemble:
        ensemble = Ensemble.parse(self.features, self.matcher, self.endpoints)
        if self.parsed_protocol.scores_speaker and ensemble.adapts:
            raise SpecError(
                f"{self.features} with {self.matcher} uses the test speaker's other audio, which would "
                f"give the answer away under {self.protocol}, where who was speaking is scored"
            )
        return ensemble

    @cached_property
    def parsed_protocol(self) -> Protocol:
        return PROTOCOLS.parse(self.protocol)

    def unadapted(self) -> Self | None:
        """Return the same system with adaptation switched off, or None if it has none to switch off."""
        if not self.ensemble.adapts:
            return None
        plain = type(self)(*self.ensemble.unadapted(), self.protocol, self.endpoints)
        return None if plain.ensemble.adapts else plain
