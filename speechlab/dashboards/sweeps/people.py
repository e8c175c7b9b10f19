"""How many more speakers? The runs that measure it, and what they answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_high

import numpy as np
from django.db.models import Count
from numpy.typing import NDArray

from recognizer.evaluation.description import Description, in_common
from recognizer.evaluation.figures.charts import Lines
from recognizer.evaluation.figures.points import Point
from recognizer.evaluation.learning_curve import LearningCurve, training_sizes
from recognizer.evaluation.protocols import LeaveOneSpeakerOut
from recognizer.evaluation.wording import counted, p_text
from recognizer.statistics import ALPHA, Interval, paired_test, wer_interval
from speechlab.corpus.models import Study
from speechlab.dashboards.runs.folds import offered_folds
from speechlab.experiments.models import Result

TITLE = "Training speakers"


def protocols_for(study: Study, speakers: int) -> list[LeaveOneSpeakerOut]:
    """Return the protocols of a curve, the one with all speakers first.

    If most words have several takes, one protocol halves those, and one size keeps as many recordings.
    """
    whole = LeaveOneSpeakerOut(folds=offered_folds(speakers))
    sizes = training_sizes(most := _training_speakers(whole, speakers))[:-1]
    rows = study.recordings.analysable().values("speaker", "transcript").annotate(takes=Count("pk"))
    takes = list(rows.values_list("takes", flat=True))
    if not (half := median_high(takes) // 2):
        return [whole, *(replace(whole, speakers=size) for size in sizes)]
    share = sum(min(count, half) for count in takes) / sum(takes)
    matched = min(max(round(share * most), 1), most - 1)
    sizes = [*(size for size in sizes[:-1] if 1.5 * size <= matched), matched]
    return [whole, *(replace(whole, speakers=size) for size in sizes), replace(whole, takes=half)]


def _training_speakers(protocol: LeaveOneSpeakerOut, speakers: int) -> int:
    return protocol.speakers or speakers - math.ceil(speakers / (protocol.folds or speakers))


@dataclass(frozen=True)
class SpeakerCurve:
    """One system's results under the protocols of `protocols_for`."""

    by_size: dict[int, Result]
    """By the number of training speakers, rising. The last has all of them."""
    fewer_takes: tuple[int, Result] | None

    @classmethod
    def of(cls, results: Sequence[Result]) -> "SpeakerCurve | None":
        """Return None if deleted runs or erased speakers have left too little for a curve."""
        by_size, fewer_takes, most = {}, None, 0
        for result in results:
            if not isinstance(protocol := result.protocol, LeaveOneSpeakerOut):
                continue
            if protocol.takes:
                fewer_takes = protocol.takes, result
            elif protocol.speakers:
                by_size[protocol.speakers] = result
            elif result.speakers_tested > 1:
                most, whole = _training_speakers(protocol, result.dataset.speakers), result
        smaller = {size: by_size[size] for size in sorted(by_size) if size < most}
        return cls(smaller | {most: whole}, fewer_takes) if smaller else None

    @property
    def whole(self) -> Result:
        return self.by_size[max(self.by_size)]

    @cached_property
    def law(self) -> LearningCurve:
        errors = np.array([self._errors(result) for result in self.by_size.values()])
        return LearningCurve(list(self.by_size), errors, self.whole.tested_counts[1])

    @property
    def about(self) -> Description:
        assert self.whole.protocol
        return replace(in_common([self.whole]), protocol=self.whole.protocol.full_title)

    def _errors(self, result: Result) -> NDArray[np.int64]:
        """Return each speaker's errors. A word that the fewer speakers never said counts as one."""
        speakers, words, _ = self.whole.tested_counts
        own = np.array([result.counts_of(speaker)[:2] for speaker in speakers])
        return own[:, 1] + np.maximum(words - own[:, 0], 0)

    def _wer(self, result: Result) -> Interval:
        wer = wer_interval(self._errors(result), self.whole.tested_counts[1])
        assert wer
        return wer

    def chart(self) -> Lines:
        law = self.law
        ahead = sorted({(law.sizes[-1] + law.furthest) // 2, law.furthest})
        series = {
            "Measured, with 95% intervals": [Point.percent(n, self._wer(r)) for n, r in self.by_size.items()],
            "Extrapolated, with 80% intervals": [Point.percent(n, law.wer_at(n)) for n in ahead],
        }
        title = "WER against training speakers"
        return Lines("speakers", title, "Training speakers", "WER (%)", series, caption=self.about.caption)

    def people_or_takes(self) -> str:
        """Say which would help more, from the harm of training on half of either."""
        if not self.whole.errors:
            return "Neither more people nor more takes can be seen to help, since new voices have no error."
        size, most = self.law.sizes[-2:]
        fewer_people, wer = self.by_size[size], self.whole.wer
        measured = (
            f"The word error rate (WER) of new voices is {wer:.2%} after training on {most} speakers, "
            f"and {self._wer(fewer_people).value:.2%} after {size}"
        )
        if not self.fewer_takes:
            return f"Most words have one take from a speaker, so only more people can be judged. {measured}."
        takes, fewer_takes = self.fewer_takes
        differences = self._errors(fewer_people) - self._errors(fewer_takes)
        more, less = ("people", "takes") if differences.sum() > 0 else ("takes", "people")
        if not differences.sum():
            verdict = "More people and more takes would help about equally."
        elif (p := paired_test(differences)) < ALPHA:
            verdict = f"More {more} would help more than more {less} ({p_text(p)})."
        else:
            verdict = f"More {more} may help more than more {less}, but that could be chance ({p_text(p)})."
        return (
            f"{verdict} {measured}. With all {most} speakers but only {counted(takes, 'take')} of each word, "
            f"which is about as many recordings, it is {self._wer(fewer_takes).value:.2%}."
        )

    def outlook(self, target: float | None) -> str:
        """Say how many speakers reach the target WER or, without one, what twice as many would give."""
        law, present = self.law, self.whole.dataset.speakers
        far = law.wer_at(law.furthest)
        furthest = (
            f"{law.furthest} speakers would give about {far.value:.1%} "
            f"(80% interval {far.low:.1%} to {far.high:.1%}), and the curve cannot tell beyond that."
        )
        if target is None:
            return furthest
        wanted = f"a WER of {100 * target:g}%"
        if self._wer(self.whole).value <= target:
            return f"The present {present} speakers already reach {wanted}, as measured on one another."
        likely, fewest, most = law.needed_for(target)
        if likely is None:
            return f"It would probably take more than {law.furthest} speakers to reach {wanted}. {furthest}"
        more = f"{likely - present} more than now" if likely > present else "no more than there are now"
        return (
            f"About {likely} speakers would reach {wanted}, which is {more} "
            f"(80% interval {fewest} to {most or f'over {law.furthest}'})."
        )
