"""The chain from endpoints through a front end and its stages to a matcher."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import Self

from recognizer.audio.endpoints import Endpointer
from recognizer.data.checks import blaming
from recognizer.data.frames import Frames
from recognizer.errors import SpecError
from recognizer.features import FrontEnd
from recognizer.matchers import Matcher, may_hold_tests
from recognizer.registry import Part
from recognizer.stages import Augmentation, Stage, Training, Transform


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
    def of(
        cls, endpointer: Endpointer, front_end: FrontEnd, stages: Sequence[Stage], matcher: Matcher
    ) -> Self:
        """Put the parts in the order in which they run, or raise SpecError if they cannot."""
        augmentations = [stage for stage in stages if isinstance(stage, Augmentation)]
        if len(augmentations) > 1:
            raise SpecError("a feature can alter its training audio only once; ask for more copies instead")
        stages = [stage for stage in stages if stage not in augmentations]
        early = list(takewhile(lambda stage: not stage.after_derivatives, stages))
        late = stages[len(early) :]
        for stage in late:
            if not stage.after_derivatives:
                raise SpecError(f"{stage.name} acts on statics, so it must come before {late[0].name}")
        steps = (*early, AddDeltas(), *late)
        return cls(endpointer, matcher.adjust(front_end), steps, matcher, *augmentations)

    def check_coefficients(self) -> None:
        """Refuse a stage that asks for coefficients that the front end does not give."""
        asking = [step for step in self.steps if type(step).names_after is not Stage.names_after]
        if not asking or self.front_end.pretrained:  # Loading a model is left to whoever runs the system.
            return
        names, chosen_by_fit = _coefficients(self.front_end), False
        for step in asking:
            if not step.after_derivatives and (step.learns or not chosen_by_fit):
                names = step.names_after(names)
            chosen_by_fit |= step.learns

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
        """How many augmented copies of each training recording it also trains on."""
        return self.augmentation.copies if self.augmentation else 0

    @property
    def learns(self) -> bool:
        """Whether any part must be fitted again for each set of tests."""
        return bool(self.fitted) or not may_hold_tests(self.matcher)

    @property
    def adapts(self) -> bool:
        """Whether it normalises by, or adapts to, the test speaker's other audio."""
        return self.matcher.adapts or any(step.per_speaker for step in self.steps)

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


@lru_cache(maxsize=64)
def _coefficients(front_end: FrontEnd) -> tuple[str, ...]:
    return front_end.probe().names
