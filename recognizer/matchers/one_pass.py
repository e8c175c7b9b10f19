"""Connected words from isolated templates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recognizer.data.examples import Example, ExclusionMask, Hypothesis
from recognizer.data.frames import Frames
from recognizer.dtw.rules import METRICS, Rules
from recognizer.imports import IMPORT_LOCK
from recognizer.matchers import MATCHERS, Model
from recognizer.matchers.templates import TemplateMatcher
from recognizer.registry import option, saveable

QUIET_SHARE = 0.25
"""The share of examples that lend a frame as silence. In tightly cut ones even the quietest is speech."""


@MATCHERS.register("one-pass", "one-pass time warping")
@dataclass(frozen=True)
class OnePass(TemplateMatcher):
    """One-pass DTW, which recognises strings of words from templates of single words."""

    metric: str = option("cosine", "Distance between frames", choices=METRICS)
    penalty: float = option(0.3, "Distance that each word of a string costs", low=0)
    loop: bool = option(False, "Recognise any number of words; corpora with strings turn this on")

    @property
    def rules(self) -> Rules:
        return Rules(self.metric, "asymmetric", normalize=True)

    @property
    def loops(self) -> bool:
        return self.loop

    @property
    def decodes_strings(self) -> bool:
        return True

    def for_strings(self) -> "OnePass":
        return replace(self, loop=True)

    def fit(self, examples: Sequence[Example]) -> Model:
        return TemplateLoop(self, examples) if self.loop else super().fit(examples)


@saveable("template-loop")
@dataclass(eq=False)
class TemplateLoop:
    """The examples, followed by templates of silence: single frames that lie far below their word's peak."""

    matcher: OnePass
    examples: Sequence[Example]

    def __post_init__(self) -> None:
        with IMPORT_LOCK:
            from recognizer.dtw.packing import Joined, Packed

        matcher, examples = self.matcher, self.examples
        self._words = [example.words[0] for example in examples]
        recordings = [example.frames for example in examples]
        deepest = np.argsort([-np.ptp(frames.energy) for frames in recordings], kind="stable")
        lenders = deepest[: 1 + int(QUIET_SHARE * len(examples))]
        silences = [recordings[k].values[recordings[k].energy.argmin(), None] for k in lenders]
        self._packed = Packed(Joined.of([frames.values for frames in recordings] + silences), matcher.rules)
        self._owners = np.concatenate((np.arange(len(examples)), lenders))
        self._entry = np.repeat([matcher.penalty, 0], [len(examples), len(lenders)])

    def recognise(self, tests: Sequence[Frames], mask: ExclusionMask | None = None) -> list[Hypothesis]:
        hypotheses = []
        for row, frames in enumerate(tests):
            allowed = True if mask is None else mask.allowed(slice(row, row + 1))[0, self._owners]
            string = self._packed.connect(frames.values, np.where(allowed, self._entry, np.inf))
            hypotheses.append(Hypothesis(tuple(self._words[k] for k in string if k < len(self._words))))
        return hypotheses
