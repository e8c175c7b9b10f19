"""The chain from endpoints through a front end and its stages to a matcher."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Self

from recognizer.audio.endpoints import ENDPOINTERS, Endpointer
from recognizer.data.checks import blaming
from recognizer.data.frames import Frames
from recognizer.errors import SpecError
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.matchers import MATCHERS, Matcher, may_hold_tests
from recognizer.registry import Part, split_spec
from recognizer.stages import STAGES, Augmentation, Stage, Training, Transform

MAX_STAGES = 8
DEFAULT_ENDPOINTS = "adaptive"


@dataclass(frozen=True)
class AddDeltas(Stage):
    """Add the front end's derivatives, then drop frames. Every chain has this step."""

    name = "deltas"

    def fit(self, training: Training) -> Transform:
        return Transform(lambda recordings: [training.front_end.derive(f).kept() for f in recordings])


@dataclass(frozen=True)
class Chain:
    endpointer: Endpointer
    front_end: FrontEnd
    steps: tuple[Stage, ...]
    """The stages on the statics, then `AddDeltas`, then the stages that follow derivatives."""
    matcher: Matcher
    augmentation: Augmentation | None = None

    @classmethod
    def parse(cls, features: str, matcher: str, endpoints: str = DEFAULT_ENDPOINTS) -> Self:
        """Return the chain for a feature such as `etsi-afe+hlda:dims=9`, a matcher and an endpointer."""
        first, *rest = split_spec(features, "+", MAX_STAGES + 1)
        if len(rest) > MAX_STAGES:
            raise SpecError(f"a feature takes at most {MAX_STAGES} stages")
        front_end, stages = FRONT_ENDS.parse(first), [STAGES.parse(text) for text in rest]
        augmentations = [stage for stage in stages if isinstance(stage, Augmentation)]
        if len(augmentations) > 1:
            raise SpecError(f"{features} alters its training audio twice; ask for more copies instead")
        stages = [stage for stage in stages if stage not in augmentations]
        early = list(takewhile(lambda stage: not stage.after_derivatives, stages))
        late = stages[len(early) :]
        for stage in late:
            if not stage.after_derivatives:
                raise SpecError(f"{stage.name} acts on statics, so it must come before {late[0].name}")
        parsed, steps = MATCHERS.parse(matcher), (*early, AddDeltas(), *late)
        return cls(ENDPOINTERS.parse(endpoints), parsed.adjust(front_end), steps, parsed, *augmentations)

    @property
    def parts(self) -> list[Part]:
        return [
            self.endpointer,
            self.front_end,
            *filter(None, [self.augmentation]),
            *self.steps,
            self.matcher,
        ]

    @property
    def fixed(self) -> tuple[Stage, ...]:
        """The steps before the first that learns. Their output is the same in every fold."""
        return tuple(takewhile(lambda step: not step.learns, self.steps))

    @property
    def fitted(self) -> tuple[Stage, ...]:
        return self.steps[len(self.fixed) :]

    @property
    def copies(self) -> int:
        """How many altered copies of each training recording it also trains on."""
        return self.augmentation.copies if self.augmentation else 0

    @property
    def learns(self) -> bool:
        """Whether any part must be fitted again for each set of tests."""
        return bool(self.fitted) or not may_hold_tests(self.matcher)

    @property
    def adapts(self) -> bool:
        """Whether it normalises by, or adapts to, the test speaker's other audio."""
        return self.matcher.adapts or any(step.per_speaker for step in self.steps)

    def for_strings(self) -> Self:
        return replace(self, matcher=self.matcher.for_strings())

    def untrained(self, step: Stage, seed: int = 0) -> Transform:
        """Return the transform of one of its steps that does not learn."""
        with blaming(step):
            return step.fit(Training((), self.front_end, self.matcher, seed))

    def prepare(self, statics: Sequence[Frames], seed: int = 0) -> list[Frames]:
        """Return one speaker's recordings after the fixed steps."""
        frames = list(statics)
        for step in self.fixed:
            frames = step.run(self.untrained(step, seed).apply, frames)
        return frames
