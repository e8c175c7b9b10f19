"""What a feature and a matcher name together: one chain, or several whose scores are fused.

`mfcc & plp` with `dtw & 0.5*hmm` is two chains, and the second counts half. A lone feature or matcher serves
every chain.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

from recognizer.errors import SpecError
from recognizer.features import FrontEnd
from recognizer.matchers import MATCHERS, may_hold_tests
from recognizer.matchers.dtw import Dtw
from recognizer.registry import GivenPart, split_spec
from recognizer.stages import STAGES
from recognizer.systems.chain import DEFAULT_ENDPOINTS, Chain

MAX_CHAINS = 8


@dataclass(frozen=True)
class Ensemble:
    features: str
    matcher: str
    endpoints: str
    chains: tuple[Chain, ...]
    weights: tuple[float, ...]
    strings: bool = False
    """Whether some recordings hold several words, so that matchers which can decode strings do."""

    @classmethod
    def parse(
        cls, features: str, matcher: str, endpoints: str = DEFAULT_ENDPOINTS, *, strings: bool = False
    ) -> Self:
        """Return the chains that these texts name, or raise SpecError with the reason."""
        each_feature, each_matcher = _split(features), weighted_matchers(matcher)
        count = max(len(each_feature), len(each_matcher))
        if {len(each_feature), len(each_matcher)} - {1, count}:
            raise SpecError(
                f"{len(each_feature)} fused features need one matcher or as many, not {len(each_matcher)}"
            )
        weights, matchers = zip(*each_matcher * (count // len(each_matcher)), strict=True)
        pairs = zip(each_feature * (count // len(each_feature)), matchers, strict=True)
        parsed = cls(features, matcher, endpoints, tuple(Chain.parse(*p, endpoints) for p in pairs), weights)
        return parsed.for_strings() if strings else parsed

    def for_strings(self) -> Self:
        if self.fuses:  # Fusion compares the costs of single words.
            return self
        return replace(self, chains=(self.chains[0].for_strings(),), strings=True)

    @property
    def fuses(self) -> bool:
        return len(self.chains) > 1

    @property
    def scales_costs(self) -> bool:
        """Whether fusion must find the scale of each chain's costs from the training recordings."""
        return self.fuses and not all(isinstance(c.matcher, Dtw) and c.matcher.bounded for c in self.chains)

    @property
    def learns(self) -> bool:
        """Whether anything must be fitted again for each set of tests."""
        return self.scales_costs or any(chain.learns for chain in self.chains)

    @property
    def may_hold_tests(self) -> bool:
        return all(may_hold_tests(chain.matcher) for chain in self.chains)

    @property
    def adapts(self) -> bool:
        """Whether a prediction depends on the test speaker's other audio."""
        return any(chain.adapts for chain in self.chains)

    @property
    def pretrained_front_end(self) -> FrontEnd | None:
        return next((chain.front_end for chain in self.chains if chain.front_end.pretrained), None)

    @property
    def decodes_strings(self) -> bool:
        return not self.fuses and self.chains[0].matcher.decodes_strings

    @property
    def trains_on_strings(self) -> bool:
        return not self.fuses and self.chains[0].matcher.trains_on_strings

    @property
    def identity(self) -> tuple[object, ...]:
        """All that determines what it computes, apart from the library's own version."""
        return [[part.identity for part in chain.parts] for chain in self.chains], self.weights, self.strings

    def unadapted(self) -> tuple[str, str]:
        """Return the feature and the matcher with every kind of adaptation switched off."""
        features = [_unadapted_feature(text) for text in _split(self.features)]
        matchers = [_unadapted_matcher(*weighted) for weighted in weighted_matchers(self.matcher)]
        return _joined(features, " & "), _joined(matchers, " & ")


def _unadapted_feature(text: str) -> str:
    first, *stages = split_spec(text, "+", -1)
    return _joined([first, *(stage for stage in stages if not STAGES.parse(stage).per_speaker)], "+")


def _unadapted_matcher(weight: float, text: str) -> str:
    matcher = MATCHERS.parse(text)
    plain = text if isinstance(text, GivenPart) else matcher.unadapted().spec
    return plain if weight == 1 else f"{weight:g}*{plain}"


def _joined(pieces: list[str], separator: str) -> str:
    """Undo `split_spec`. A lone piece stays the very object, since it may be a `GivenPart`."""
    return pieces[0] if len(pieces) == 1 else separator.join(pieces)


def weighted_matchers(text: str) -> list[tuple[float, str]]:
    """Split `dtw & 0.5*hmm` into the weight and the matcher of each chain."""
    return list(map(_weighted, _split(text)))


def _split(text: str) -> list[str]:
    parts = split_spec(text, "&", MAX_CHAINS)
    if len(parts) > MAX_CHAINS:
        raise SpecError(f"at most {MAX_CHAINS} systems can be fused")
    return parts


def _weighted(text: str) -> tuple[float, str]:
    """Split `0.5*hmm` into its weight and its matcher."""
    before, star, matcher = text.partition("*")
    if not star or ":" in before or isinstance(text, GivenPart):
        return 1.0, text
    try:
        weight = float(before)
    except ValueError:
        weight = math.nan
    if not 0 < weight < math.inf:
        raise SpecError(f"the weight of {matcher.strip()} must be a number above 0, not {before.strip()!r}")
    return weight, matcher.strip()
