"""Asks the library whether runs can be made on a study's recordings, and how large they would be."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field

from django.db.models import Count
from django.utils.text import capfirst

from recognizer.evaluation.validation import Coverage, Forecast, forecast, sample_of
from speechlab.corpus.source import StudyAudio
from speechlab.experiments.freezing import chosen_recordings, chosen_rows
from speechlab.experiments.models import Run

MOST_NAMED = 12


@dataclass
class Size:
    speakers: int
    recordings: int
    runs: int
    systems: list[str] = field(default_factory=list)
    conditions: int = 1
    predictions: int = 0
    pairs: int = 0
    remarks: list[str] = field(default_factory=list)

    @property
    def named(self) -> list[str]:
        return self.systems[:MOST_NAMED]


def forecasts(runs: Sequence[Run]) -> list[Forecast]:
    """Check runs on the same recordings, which need not be saved. Raises SpecError if one cannot be run."""
    rows, few = chosen_rows(runs[0]), copy(runs[0])
    sizes = dict(rows.values_list("speaker").annotate(n=Count("pk")).order_by())
    strings = rows.filter(transcript__contains=" ").exists()
    few.speaker_ids = sample_of(sizes)
    sample, source = chosen_recordings(few), StudyAudio(few.study)
    return [forecast(run.settings, sample, source, list(sizes.values()), strings) for run in runs]


def size_of(runs: Sequence[Run]) -> Size:
    """Sum up the forecasts for a page. Raises SpecError if a run cannot be made or would test nothing."""
    found = forecasts(runs)
    size = Size(found[0].speakers, found[0].recordings, len(runs), conditions=found[0].conditions)
    size.systems = list(dict.fromkeys(system.title for each in found for system, _ in each.setups))
    for each in found:
        each.require_tests()
        size.predictions += each.predictions
        size.pairs += each.pairs
        size.remarks += filter(None, (_remark(each, coverage) for coverage in each.coverage))
    return size


def _remark(found: Forecast, coverage: Coverage) -> str:
    under = capfirst(coverage.protocol.full_title)
    if len(found.coverage) > 1:
        matchers = dict.fromkeys(system.matcher_title for system in coverage.systems)
        under += f", with {', '.join(matchers)}"
    if found.whole:
        return f"{under}: {'; '.join(filter(None, [f'{coverage.tested:,} tested', coverage.reasons]))}."
    if not coverage.tested:
        return f"{under}: nothing of the largest speakers would be tested."
    return ""
