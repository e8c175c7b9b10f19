"""DTW for many speakers, whose time and size do not grow with the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.data.examples import Example
from recognizer.data.sampling import MOST_TAKES, balanced_sample
from recognizer.matchers import MATCHERS, Model
from recognizer.matchers.dtw import Dtw
from recognizer.matchers.templates import TemplateModel
from recognizer.registry import option


@MATCHERS.register("dtw-sampled", "time warping to sampled templates")
@dataclass(frozen=True)
class SampledDtw(Dtw):
    """Like dtw, with a limited number of templates: unaltered takes, drawn from each speaker in turn."""

    templates: int = option(100, "The most templates of each word", low=1, high=100_000)

    @property
    def summarises(self) -> bool:
        return self.templates <= MOST_TAKES

    @property
    def uses_copies(self) -> bool:
        return False

    def fit(self, examples: Sequence[Example]) -> Model:
        places = balanced_sample([example for example in examples if not example.copy], self.templates)
        return TemplateModel(self, [examples[place] for place in places], np.array(places))
