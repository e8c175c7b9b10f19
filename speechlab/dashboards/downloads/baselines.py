"""The results on a release's test split, for its dataset card."""

import shlex
from dataclasses import replace
from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from recognizer.corpora.writers.dataset import Baseline
from recognizer.evaluation.description import ADAPTED
from recognizer.evaluation.protocols import TestSplit
from recognizer.evaluation.provenance import Acoustics
from speechlab.corpus.events import listing_baselines
from speechlab.corpus.models import Release
from speechlab.dashboards.downloads.command import settings_options
from speechlab.experiments.models import Result, Run


@receiver(listing_baselines)
def baselines(release: Release, **signal: Any) -> list[Baseline]:
    """Return each system's latest result in clean speech on all the published speakers, best first."""
    published = set(release.items.filter(speaker__consent_release=True).values_list("speaker", flat=True))
    on_split = Q(protocol_spec=TestSplit.name) | Q(run__split="test")
    results = Result.objects.filter(on_split, run__release=release, run__status=Run.Status.DONE)
    latest = {}
    for result in results.select_related("run").defer("counts", "facts"):
        whole = published.issubset(result.run.speaker_ids or published)
        if whole and result.interval and result.acoustics == Acoustics():
            name = f"{result.title}, {ADAPTED}" if result.adapted else result.title
            clean = replace(result.own_settings, noise=(), snr=())
            options = shlex.join(settings_options(clean)) if result.origin.repeatable else ""
            latest[name, options] = Baseline(name, result.interval, result.words, options)
    return sorted(latest.values(), key=lambda baseline: baseline.wer.value)
