"""Evaluates a corpus in this process."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from recognizer.corpora.corpus import Corpus, load_corpus
from recognizer.data.scoring import Prediction
from recognizer.data.speakers import Speaker, by_speaker
from recognizer.evaluation import elsewhere
from recognizer.evaluation.outcome import MemoryResult, Outcome, join_shares
from recognizer.evaluation.planning import Plan, Unit, batches, plan
from recognizer.evaluation.provenance import SAVED, Acoustics
from recognizer.evaluation.report import Report
from recognizer.evaluation.result import Result
from recognizer.evaluation.runner import run_unit
from recognizer.evaluation.settings import Settings, Setup
from recognizer.quantities import Decibels
from recognizer.systems.conditions import Condition
from recognizer.systems.given import GivenFeature, named_features, named_matchers
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.workspace import Workspace
from recognizer.threads import one_thread


def evaluate(
    corpus: Corpus | str | os.PathLike[str],
    features: Sequence[GivenFeature] | GivenFeature | None = None,
    matchers: Sequence[Any] | Any = None,
    protocol: str | None = None,
    *,
    preset: str | None = None,
    recogniser: Recogniser | str | os.PathLike[str] | None = None,
    endpoints: str | None = None,
    noise: Sequence[str | Path] | None = None,
    snr: Sequence[Decibels] | None = None,
    training_noise: Sequence[str | Path] | None = None,
    channel: str = "none",
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Test every feature with every matcher. With neither, test the recommended recipe for the protocol.

    Args:
        corpus: A corpus, or the path of one.
        features: Front ends with their stages, such as `mfcc+lda`. Presets may stand among them, and
            so may functions that take samples and their rate, and return shape (frames, coefficients).
        matchers: Matchers, such as `dtw`, or scikit-learn classifiers and pipelines.
        protocol: Which recordings each one is tested against. It is `loo` unless a preset has its own.
        preset: A named recipe, such as `pretrained`, `adapted` or `system-a`.
        recogniser: A recogniser that was fitted elsewhere, or its file, to test in place of all the above.
        endpoints: An endpointer, in place of the recipe's own.
        noise: Noise files or built-in conditions to test under, such as `car`, `speech`, `room` or `call`.
        snr: The levels at which each noise is tested, in dB. None stands for clean speech.
        training_noise: Noises for multi-condition training.
        channel: A telephone channel: `none`, `g712` or `mirs`.
        seed: Decides the speaker folds, the noise and any other random choice.
        threads: How many to use, one per core by default. Results do not depend on it.
        progress: Called with the parts of the work that are done, and their total.

    Example:
        >>> import recognizer
        >>> report = recognizer.evaluate("speechlab/sample", ["bark17", "mfcc"], ["dtw"], protocol="loso")
        >>> [result.wer for result in report.results]
        [0.01, 0.08]
    """
    corpus = load_corpus(corpus) if isinstance(corpus, str | os.PathLike) else corpus
    given = {
        "features": named_features(features),
        "matchers": named_matchers(matchers),
        "preset": preset,
        "noise": noise,
        "snr": snr,
        "training_noise": training_noise,
    }
    settings = Settings(protocol=protocol, endpoints=endpoints, channel=channel, seed=seed, **given)  # type: ignore[arg-type]
    if recogniser is not None:
        return _test_saved(recogniser, corpus, settings, progress)
    planned = plan(corpus.recordings, corpus, settings)
    results = _results(
        planned, _run(planned, Workspace(corpus), threads, progress), by_speaker(corpus.recordings)
    )
    return Report.of(results, planned.asked, planned, corpus)


def _test_saved(
    given: Recogniser | str | os.PathLike[str],
    corpus: Corpus,
    settings: Settings,
    progress: Callable[[int, int], object] | None,
) -> Report:
    elsewhere.require_only_conditions(settings)
    model = given if isinstance(given, Recogniser) else Recogniser.load(given)
    name = (model.system.preset or str(model.system)) if model is given else Path(str(given)).name
    saved = elsewhere.SavedRecogniser(model, elsewhere.vocabulary_of(corpus))
    speakers, conditions = by_speaker(corpus), elsewhere.conditions_for(settings, corpus.recordings, corpus)
    found: dict[Condition, list[Prediction]] = {condition: [] for condition in conditions}
    with one_thread(learning=False):
        for count, speaker in enumerate(speakers, 1):
            for condition, predictions in found.items():
                predictions += saved.predictions(speaker.recordings, corpus, condition)
            if progress:
                progress(count, len(speakers))
    results = [
        MemoryResult(
            saved.outcome(own), None, None, Acoustics(c.noise, c.snr), speakers, origin=SAVED, name=name
        )
        for c, own in found.items()
    ]
    for position, result in enumerate(results):
        result.position, result.across_conditions = position, results
    return Report(results)


def _run(
    planned: Plan, workspace: Workspace, threads: int | None, progress: Callable[[int, int], object] | None
) -> dict[Setup, list[list[Outcome]]]:
    """Return the outcomes of each system's shares, in the order of the plan."""
    shares = [(unit, share) for share, units in batches(planned.units) for unit in units]
    done: dict[Unit, list[list[Outcome]]] = defaultdict(list)
    pool = ThreadPoolExecutor(threads or os.cpu_count())
    try:
        with one_thread(learning=any(unit.system.learns for unit in planned.units)):
            outcomes = pool.map(lambda share: run_unit(share[0], workspace, share[1]), shares)
            for count, ((unit, _), outcome) in enumerate(zip(shares, outcomes, strict=True), 1):
                done[unit].append(outcome)
                if progress:
                    progress(count, len(shares))
    finally:
        pool.shutdown(cancel_futures=True)
    by_setup: dict[Setup, list[list[Outcome]]] = defaultdict(list)
    for unit in planned.units:
        by_setup[unit.setup] += done[unit]
    return by_setup


def _results(
    planned: Plan, outcomes: dict[Setup, list[list[Outcome]]], speakers: list[Speaker]
) -> list[Result]:
    nothing = [Outcome()] * len(planned.conditions.tests)
    trained_in = tuple(sorted(noise.label for noise in planned.conditions.training.noises))
    return [
        MemoryResult(
            outcome,
            system,
            protocol,
            Acoustics(condition.noise, condition.snr, condition.channel, trained_in),
            speakers,
        )
        for system, protocol in planned.setups
        for condition, outcome in zip(
            planned.conditions.tests, join_shares([nothing, *outcomes[system, protocol]]), strict=True
        )
    ]
