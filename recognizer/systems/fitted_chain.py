"""A chain whose stages and matcher have been fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from recognizer.audio.wideband import OVERSAMPLING
from recognizer.data.checks import blaming, check_hypothesis, one_at_a_time
from recognizer.data.examples import ExclusionMask, Hypothesis
from recognizer.data.frames import Clip, Frames
from recognizer.matchers import Model, takes_batches
from recognizer.quantities import RATE, Samples, Span
from recognizer.stages import Transform
from recognizer.systems.chain import Chain


def clip_at(rate: int, samples: Samples, speech: Span) -> Clip:
    """Return a clip of samples at `rate`, from endpoints that count telephone-band samples."""
    factor = 1 if rate == RATE else OVERSAMPLING
    return Clip(samples, factor * speech[0], factor * speech[1], rate)


@dataclass(frozen=True, eq=False)
class FittedChain:
    chain: Chain
    transforms: Sequence[Transform]
    """One for each of the chain's steps."""
    model: Model

    @property
    def facts(self) -> dict[str, Any]:
        fitted = self.transforms[len(self.chain.fixed) :]
        return {name: fact for transform in fitted for name, fact in transform.facts.items()}

    def transform(self, frames: Sequence[Frames], *, done: int = 0, references: bool = False) -> list[Frames]:
        """Return one speaker's recordings as the matcher gets them.

        `done` is how many of the steps they have been through already. With `references`, they are treated
        as training recordings were.
        """
        for step, transform in zip(self.chain.steps[done:], self.transforms[done:], strict=True):
            frames = step.run(transform.for_references if references else transform.apply, frames)
        return list(frames)

    def match(self, tests: Sequence[Frames], mask: ExclusionMask | None = None) -> list[Hypothesis]:
        """Return a hypothesis for each of one speaker's transformed recordings."""
        matcher = self.chain.matcher
        if not takes_batches(matcher):
            return one_at_a_time(matcher, self.model.recognise, tests, check_hypothesis)
        with blaming(matcher):
            if mask is None:
                return self.model.recognise(tests)
            return self.model.recognise(tests, mask.repeated(1 + self.chain.copies))  # type: ignore[call-arg]

    def match_counted(self, tests: Sequence[Frames], lengths: range) -> list[Hypothesis]:
        """Like `match`, but search again for each string of another length, if the model can count words."""
        hypotheses = self.match(tests)
        if not (search := getattr(self.model, "recognise_counted", None)):
            return hypotheses
        return [
            one if len(one.words) in lengths else search(test, lengths)
            for one, test in zip(hypotheses, tests, strict=True)
        ]

    def enrolled(self, statics: Sequence[Frames]) -> Self:
        """Return the chain with each speaker normalisation fixed to that of these recordings."""
        transforms = []
        for step, transform in zip(self.chain.steps, self.transforms, strict=True):
            transforms.append(step.enrol(statics) or transform)
            statics = step.run(transforms[-1].for_references, statics)
        return replace(self, transforms=transforms)
