"""Evaluates a corpus in this process."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from threadpoolctl import threadpool_limits

from recognizer.data.corpus import Corpus, load_corpus
from recognizer.data.scoring import tally_speakers
from recognizer.evaluation.planning import Plan, Unit, batches, plan
from recognizer.evaluation.report import Report, Result
from recognizer.evaluation.runner import Outcome, run_unit
from recognizer.evaluation.settings import Settings
from recognizer.quantities import Decibels
from recognizer.systems.workspace import Workspace


def evaluate(
    corpus: Corpus | str | Path,
    features: Sequence[str] | None = None,
    matchers: Sequence[str] | None = None,
    protocol: str | None = None,
    *,
    preset: str | None = None,
    endpoints: str | None = None,
    noise: Sequence[str | Path] | None = None,
    snr: Sequence[Decibels] | None = None,
    training_noise: Sequence[str | Path] | None = None,
    channel: str = "none",
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Test every feature with every matcher, on a corpus or on the path of one.

    With neither, use the recommended recipe for the protocol, which is `loo` unless given. `preset` names
    a published system, and may also stand among the features. `progress` is called with the units done and
    their total. Results do not depend on `threads`, which defaults to one per core.
    """
    corpus = load_corpus(corpus) if isinstance(corpus, str | Path) else corpus
    given = {
        "features": features,
        "matchers": matchers,
        "noise": noise,
        "snr": snr,
        "training_noise": training_noise,
    }
    settings = Settings(protocol=protocol, endpoints=endpoints, channel=channel, seed=seed, **given)  # type: ignore[arg-type]
    planned = plan(corpus.recordings, corpus, settings.with_preset(preset))
    workspace = Workspace(corpus)
    outcomes: dict[Unit, list[Outcome]] = {}
    units = [unit for batch in batches(planned.units) for unit in batch]
    pool = ThreadPoolExecutor(threads or os.cpu_count())
    try:
        with threadpool_limits(1):
            for unit, outcome in zip(units, pool.map(lambda u: run_unit(u, workspace), units), strict=True):
                outcomes[unit] = outcome
                if progress:
                    progress(len(outcomes), len(units))
    finally:
        pool.shutdown(cancel_futures=True)
    return _report(planned, outcomes)


def _report(planned: Plan, outcomes: dict[Unit, list[Outcome]]) -> Report:
    results = []
    for system in planned.systems:
        own = [outcomes[unit] for unit in planned.units if unit.system is system]
        for index, condition in enumerate(planned.conditions.tests):
            parts = [outcome[index] for outcome in own]
            predictions = [prediction for part in parts for prediction in part.predictions]
            results.append(
                Result(
                    system,
                    condition.noise,
                    condition.snr,
                    tally_speakers(predictions),
                    predictions,
                    notes=sorted({note for part in parts for note in part.notes}),
                    facts=[facts for part in parts for facts in part.facts],
                    seconds=sum(part.seconds for part in parts),
                )
            )
    return Report(results)
