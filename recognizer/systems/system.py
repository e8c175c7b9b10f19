"""The one type that names a system, and the one function that makes systems of what a user asks for.

`mfcc & plp` with `dtw & 0.5*hmm` is two chains whose costs are fused, and the second counts half. A lone
feature or matcher serves every chain.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

from recognizer.audio.endpoints import ENDPOINTERS, Adaptive, Endpointer, Whole
from recognizer.data.examples import Indices
from recognizer.data.recording import Recording
from recognizer.data.sampling import FEWEST_TAKES, MOST_TAKES, TAKES_PER_VOICE, balanced_sample
from recognizer.errors import SpecError
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.matchers import MATCHERS, Matcher, may_hold_tests
from recognizer.matchers.dtw import Dtw
from recognizer.registry import Part, Registry
from recognizer.stages import STAGES, Stage
from recognizer.systems.chain import Chain
from recognizer.systems.recipes import (
    DEFAULT_ENDPOINTS,
    DEFAULT_FEATURE,
    DEFAULT_MATCHER,
    PRESETS,
    RECOMMENDED,
)

MAX_CHAINS = 8
MAX_STAGES = 8
MAX_SYSTEMS = 500

Feature = tuple[FrontEnd, tuple[Stage, ...]]
"""A front end and its stages, in the order in which they were written."""
Reader = Callable[[Registry[Any], str], Any]


@dataclass(frozen=True, repr=False)
class System:
    """An endpointer, features and matchers, not yet fitted. Two are equal if they are written alike."""

    features: str
    matcher: str
    endpoints: str
    preset: str = field(compare=False)
    """The name of the preset that it came from, if any."""
    endpointer: Endpointer = field(compare=False)
    feature_parts: tuple[Feature, ...] = field(compare=False)
    weighted_matchers: tuple[tuple[float, Matcher], ...] = field(compare=False)
    strings: bool = field(default=False, compare=False)
    """Whether recordings may hold several words, so that matchers which can decode strings do."""

    @classmethod
    def parse(
        cls,
        features: str | FrontEnd,
        matcher: str | Matcher = DEFAULT_MATCHER,
        endpoints: str = DEFAULT_ENDPOINTS,
        preset: str = "",
    ) -> Self:
        """Return the system that these texts or parts name, or raise SpecError with the reason."""
        return cls._read(features, matcher, endpoints, preset, Registry.parse).checked()

    @classmethod
    @lru_cache(maxsize=1024)
    def stored(
        cls, features: str, matcher: str, endpoints: str = DEFAULT_ENDPOINTS, preset: str = ""
    ) -> Self:
        """Return the system of a stored result. It has its titles even if a part has since been removed."""
        return cls._read(features, matcher, endpoints, preset, Registry.recall)

    @classmethod
    def _read(
        cls, features: str | FrontEnd, matcher: str | Matcher, endpoints: str, preset: str, read: Reader
    ) -> Self:
        parts = (
            [_feature(t, read) for t in _fused(features)] if isinstance(features, str) else [(features, ())]
        )
        matchers = (
            [_weighted(t, read) for t in _fused(matcher)] if isinstance(matcher, str) else [(1.0, matcher)]
        )
        endpointer = read(ENDPOINTERS, endpoints)
        return cls(str(features), str(matcher), endpoints, preset, endpointer, tuple(parts), tuple(matchers))

    def checked(self) -> Self:
        """Return itself, or raise SpecError with the reason why it cannot run here. No recording is read."""
        for chain in self.chains:
            try:
                chain.check_coefficients()
            except SpecError as error:
                raise SpecError(f"{self.features}: {error}") from None
        return self

    def __str__(self) -> str:
        return f"{self.features} × {self.matcher}"

    def __repr__(self) -> str:
        return f"<System: {self}>"

    @property
    def title(self) -> str:
        """What pages call it: its preset if it has one, and otherwise its features and matcher."""
        if not (preset := PRESETS.get(self.preset)):
            return self.parts_title
        return f"{preset.title} with {self.features_title}" if preset.has_variants else preset.title

    @property
    def parts_title(self) -> str:
        title = f"{self.features_title} × {self.matcher_title}"
        return title[:1].upper() + title[1:]

    @property
    def features_title(self) -> str:
        each = ((front_end, *stages) for front_end, stages in self.feature_parts)
        return " & ".join(" + ".join(part.full_title for part in parts) for parts in each)

    @property
    def matcher_title(self) -> str:
        return " & ".join(
            matcher.full_title if weight == 1 else f"{weight:g} × {matcher.full_title}"
            for weight, matcher in self.weighted_matchers
        )

    @property
    def parts(self) -> list[Part]:
        """The front ends, stages and matchers as they were written, and then the endpointer."""
        features = [part for front_end, stages in self.feature_parts for part in (front_end, *stages)]
        return [*features, *(matcher for _, matcher in self.weighted_matchers), self.endpointer]

    @cached_property
    def chains(self) -> tuple[Chain, ...]:
        """The parts in the order in which they run. Raises SpecError if they are missing or do not fit."""
        for part in self.parts:
            part.require_present()
        features, matchers = self.feature_parts, [matcher for _, matcher in self.weighted_matchers]
        count = max(len(features), len(matchers))
        if {len(features), len(matchers)} - {1, count}:
            raise SpecError(
                f"{len(features)} fused features need one matcher or as many, not {len(matchers)}"
            )
        if self.fuses and (looping := next((matcher for matcher in matchers if matcher.loops), None)):
            raise SpecError(
                f"fusion compares the costs of single words, and {looping} gives a string without costs; "
                "use it with one feature and no other matcher"
            )
        if self.spots and (self.fuses or features[0][1]):
            raise SpecError("the spotter is one graph, so it takes no stages and cannot be fused")
        if self.strings:
            matchers = [matcher.for_strings() for matcher in matchers]
        pairs = zip(features * (count // len(features)), matchers * (count // len(matchers)), strict=True)
        return tuple(Chain.of(self.endpointer, *feature, matcher) for feature, matcher in pairs)

    @property
    def weights(self) -> tuple[float, ...]:
        weights = tuple(weight for weight, _ in self.weighted_matchers)
        return weights * (len(self.chains) // len(weights))

    @property
    def fuses(self) -> bool:
        return len(self.feature_parts) > 1 or len(self.weighted_matchers) > 1

    @property
    def spots(self) -> bool:
        """Whether it is the spotter."""
        return any(matcher.spots for _, matcher in self.weighted_matchers)

    @property
    def suffix(self) -> str:
        """How the name of its recogniser's file ends."""
        return ".onnx" if self.spots else ".npz"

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
    def verifier_endpointer(self) -> Endpointer:
        """What a verifier's frames cover. An encoder that has heard a whole clip is not run on it again."""
        whole = self.pretrained_front_end and isinstance(self.endpointer, Whole)
        return self.endpointer if whole else Adaptive()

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

    def sampled(self, recordings: Sequence[Recording], usable: Indices) -> Indices:
        """Return those of the `usable` recordings that it trains on: all, unless a sample serves as well."""
        if self.adapts or not all(chain.matcher.summarises for chain in self.chains):
            return usable
        offered = [recordings[index] for index in usable.tolist()]
        voices = len({recording.speaker for recording in offered})
        limited = voices > 1 and any(chain.copies for chain in self.chains)
        most = min(max(TAKES_PER_VOICE * voices, FEWEST_TAKES), MOST_TAKES) if limited else MOST_TAKES
        return usable[balanced_sample(offered, most)]

    def for_strings(self) -> Self:
        """Return it as it runs when some recordings hold several words. Fusion takes single words only."""
        return self if self.fuses else replace(self, strings=True)

    def unadapted(self) -> Self | None:
        """Return the same system with adaptation switched off, or None if it has none to switch off."""
        if not self.adapts:
            return None
        features = tuple(
            (front_end, tuple(stage for stage in stages if not stage.per_speaker))
            for front_end, stages in self.feature_parts
        )
        matchers = tuple((weight, matcher.unadapted()) for weight, matcher in self.weighted_matchers)
        plain = replace(
            self,
            features=" & ".join("+".join(map(str, (first, *rest))) for first, rest in features),
            matcher=" & ".join(m.spec if weight == 1 else f"{weight:g}*{m.spec}" for weight, m in matchers),
            preset="",
            feature_parts=features,
            weighted_matchers=matchers,
        )
        return None if plain.adapts else plain


def resolve(
    features: Sequence[str | FrontEnd] = (),
    matchers: Sequence[str | Matcher] = (),
    *,
    preset: str | None = None,
    endpoints: str | None = None,
    protocol: str,
    strings: bool = False,
) -> list[System]:
    """Return a preset's systems, followed by every feature with every matcher.

    With none of the three, it is the recommended preset. Raises SpecError if any system cannot run.

    Args:
        features: Features. The name of a preset may stand among them, to compare several presets.
        matchers: The matchers of those features. A preset has its own.
        preset: The name of a preset.
        endpoints: An endpointer, in place of the default or the preset's own.
        protocol: The name of the protocol, such as `takes`, for which a preset's recipe is chosen.
        strings: Whether some recordings hold several words, which presets have other recipes for.
    """
    if preset and preset.lower() not in PRESETS:
        raise SpecError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    asked = [*filter(None, [preset]), *features] or [DEFAULT_FEATURE if matchers else RECOMMENDED]
    if (count := len(asked) * max(len(matchers), 1)) > MAX_SYSTEMS:
        raise SpecError(f"a run takes at most {MAX_SYSTEMS} combinations, not {count}")
    if matchers and all(str(each).lower() in PRESETS for each in asked):
        recipe = PRESETS[str(asked[0]).lower()].recipes(protocol, strings=strings)[0]
        raise SpecError(
            f"the preset {asked[0]} has its own matcher, so give either it or {matchers[0]}. "
            f"To try that matcher on the preset's features, name them: '{recipe[0]}'"
        )
    systems = []
    for each in asked:
        if (name := str(each).lower()) in PRESETS:
            recipes = PRESETS[name].recipes(protocol, strings=strings)
            systems += [System.parse(text, matcher, endpoints or own, name) for text, matcher, own in recipes]
        else:
            chosen = matchers or [DEFAULT_MATCHER]
            systems += [System.parse(each, matcher, endpoints or DEFAULT_ENDPOINTS) for matcher in chosen]
    return systems


def _fused(text: str) -> list[str]:
    if len(pieces := text.split("&", MAX_CHAINS)) > MAX_CHAINS:
        raise SpecError(f"at most {MAX_CHAINS} systems can be fused")
    return pieces


def _feature(text: str, read: Reader) -> Feature:
    first, *rest = text.split("+", MAX_STAGES + 1)
    if len(rest) > MAX_STAGES:
        raise SpecError(f"a feature takes at most {MAX_STAGES} stages")
    if rest and first.strip().lower() in PRESETS:
        raise SpecError(f"{first.strip()} is a preset, which is a whole system and takes no stages")
    return read(FRONT_ENDS, first.strip()), tuple(read(STAGES, stage.strip()) for stage in rest)


def _weighted(text: str, read: Reader) -> tuple[float, Matcher]:
    """Split `0.5*hmm` into its weight and its matcher."""
    before, star, matcher = (piece.strip() for piece in text.partition("*"))
    if not star or ":" in before:
        return 1.0, read(MATCHERS, text.strip())
    try:
        weight = float(before)
    except ValueError:
        weight = math.nan
    if not 0 < weight < math.inf:
        raise SpecError(f"the weight of {matcher} must be a number above 0, not {before!r}")
    return weight, read(MATCHERS, matcher)
