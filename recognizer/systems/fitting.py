"""Fits a recogniser for use, with a threshold for rejection."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from recognizer.corpora.corpus import Corpus, load_corpus
from recognizer.data.examples import Indices
from recognizer.data.recording import Recording
from recognizer.data.speakers import by_speaker
from recognizer.errors import CorpusError, SpecError
from recognizer.systems import recipes
from recognizer.systems.calibration import calibrated
from recognizer.systems.conditions import plan_conditions
from recognizer.systems.ensemble import Ensemble
from recognizer.systems.given import Feature, named_features, named_matchers
from recognizer.systems.pool import Pool
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.training import train
from recognizer.systems.validation import check_ensemble
from recognizer.systems.workspace import Workspace


def fit(
    corpus: Corpus | str | PathLike[str],
    features: Feature | None = None,
    matcher: Any = None,
    *,
    preset: str | None = None,
    endpoints: str | None = None,
    training_noise: Sequence[str | Path] = (),
    seed: int = 0,
) -> Recogniser:
    """Fit a recogniser to every recording of a corpus.

    With no feature, matcher or preset, it uses the recommended recipe: that of `takes` for one speaker, and
    that of `loso` for several.

    Args:
        corpus: A corpus, or the path of one.
        features: A front end and its stages, such as `mfcc+lda`, or a function as for `evaluate`.
        matcher: A matcher, such as `hmm`, or a scikit-learn classifier.
        preset: A named recipe, such as `pretrained` or `system-a`.
        endpoints: An endpointer, in place of the recipe's own.
        training_noise: Noise files or generated noises to train in, as well as on clean speech.
        seed: Decides the noise, the altered copies and any other random choice.
    """
    corpus = load_corpus(corpus) if isinstance(corpus, str | PathLike) else corpus
    system = _only(named_features(features), "feature"), _only(named_matchers(matcher), "matcher")
    ensemble = ensemble_for(corpus.recordings, *system, preset=preset, endpoints=endpoints)
    noises = [training_noise] if isinstance(training_noise, str | PathLike) else training_noise
    conditions = plan_conditions(corpus.recordings, corpus, training_noise=noises, seed=seed)
    return fit_pool(ensemble, Pool(by_speaker(corpus.recordings), Workspace(corpus), conditions, seed))


def _only(texts: list[str], kind: str) -> str | None:
    if len(texts) > 1:
        raise SpecError(f"a recogniser has one {kind}, not {len(texts)}; join them with & to fuse them")
    return next(iter(texts), None)


def ensemble_for(
    recordings: Iterable[Recording],
    features: str | None = None,
    matcher: str | None = None,
    *,
    preset: str | None = None,
    endpoints: str | None = None,
) -> Ensemble:
    """Return the checked system that `fit`, given these parameters, would use on the recordings."""
    recordings = list(recordings)
    strings = any(len(recording.words) > 1 for recording in recordings)
    protocol = "loso" if len({recording.speaker for recording in recordings}) > 1 else "takes"
    if preset and features:
        raise SpecError(f"the preset {preset} has its own features, so give either it or {features}")
    name = recipes.check_preset(preset) if preset else features
    recipe = recipes.find(name or recipes.default_name(matcher), protocol, strings=strings)
    if len(recipe.features) > 1:
        raise SpecError(f"{name} is several systems; choose the feature {' or '.join(recipe.features)}")
    chosen = recipe.features[0], matcher or recipe.matchers[0], endpoints or recipe.endpoints
    return check_ensemble(Ensemble.parse(*chosen, strings=strings))


def trainable(ensemble: Ensemble, pool: Pool) -> Indices:
    """Return the recordings that the system can be trained on. Raises CorpusError if there are none."""
    usable = np.flatnonzero([ensemble.trains_on_strings or len(r.words) == 1 for r in pool.recordings])
    if not usable.size:
        what = "recordings" if ensemble.trains_on_strings else "recordings of single words"
        raise CorpusError(f"there are no {what}, and {ensemble.matcher} needs at least one to be trained on")
    return usable


def fit_pool(ensemble: Ensemble, pool: Pool) -> Recogniser:
    """Fit a recogniser to every recording of the pool that it can be trained on, and calibrate it."""
    usable = trainable(ensemble, pool)
    with threadpool_limits(1):  # The number of threads changes the rounding, and an evaluation uses one.
        recogniser = train(ensemble, pool, usable)
        if len(pool.speakers) == 1 and ensemble.adapts:
            recogniser = _enrolled(recogniser, pool)
        return calibrated(recogniser, pool, usable)


def _enrolled(recogniser: Recogniser, pool: Pool) -> Recogniser:
    """One speaker's recogniser normalises by their training recordings, so that a lone word is enough."""
    speaker, condition = pool.speakers[0], pool.conditions.training
    chains = [f.enrolled(pool.workspace.statics(speaker, f.chain, condition)) for f in recogniser.chains]
    return replace(recogniser, chains=chains)
