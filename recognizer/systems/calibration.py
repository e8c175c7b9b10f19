"""Gives a recogniser its verifier and its default threshold, from its training recordings alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognizer.data.examples import ExclusionMask, Indices, codes
from recognizer.data.recording import Recording
from recognizer.data.sampling import balanced_sample
from recognizer.quantities import Matrix
from recognizer.systems.chain import Chain
from recognizer.systems.pool import Pool
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.system import System
from recognizer.systems.verification import LEAST_COST, Calibration, Verifier
from recognizer.systems.verifier_templates import MATCHER, EncodedTemplates, SpectralTemplates

FEW_TAKES, ONE_SPEAKER, SEVERAL_SPEAKERS = "few takes", "one speaker", "several speakers"
ENOUGH_TAKES = 4
"""With fewer of each word, one speaker's takes say little about how much the word varies."""

# `python -m benchmarks.calibration` fits these weights, and `benchmarks.open_set` checks the thresholds.
FOR_MFCC = {
    FEW_TAKES: Calibration(0.22, 0.48, (-12.1, 4.66, -1.47, 15.52, 3.23, -2.32, 8.69), 0.5),
    ONE_SPEAKER: Calibration(0.22, 0.48, (-13.99, 8.6, -1.76, 9.31, 6.14, -1.58, 6.56), 0.7),
    SEVERAL_SPEAKERS: Calibration(0.22, 0.48, (-11.23, 7.5, -0.2, 6.05, 5.04, -0.7, 3.69), 0.5),
}
FOR_PRETRAINED = {
    FEW_TAKES: Calibration(0.11, 0.36, (-14.33, 3.3, -0.73, 8.51, 3.74, -1.01, 9.65), 0.5),
    ONE_SPEAKER: Calibration(0.11, 0.36, (-11.68, 5.44, -0.9, 10.25, 7.13, -1.0, 6.59), 0.25),
    SEVERAL_SPEAKERS: Calibration(0.11, 0.36, (-12.15, 2.63, 0.71, 2.56, 5.28, -0.61, 7.37), 0.5),
}

TEMPLATES_PER_WORD, MOST_TEMPLATES = 20, 1000

STRANGERS_KEPT = 0.95
"""For several speakers, the threshold is lowered until it keeps this share of a held-out speaker's words."""


def verifying_chain(system: System) -> Chain:
    """Return the verifier's chain. It uses the system's pretrained front end, if there is one."""
    front_end = system.pretrained_front_end or SpectralTemplates.front_end
    return Chain(system.chains[0].endpointer, front_end, (), MATCHER)


def calibrated(recogniser: Recogniser, pool: Pool, learnt: Indices) -> Recogniser:
    """Return the recogniser with a verifier, unless it has learnt from no recording of a single word."""
    if not (chosen := _choose_templates(pool, learnt)):
        return recogniser
    chain, recordings = verifying_chain(recogniser.system), [pool.recordings[index] for index in chosen]
    kind = training_kind(recordings)
    prior = (FOR_PRETRAINED if chain.front_end.pretrained else FOR_MFCC)[kind]
    every = pool.training(chain)
    statics, words = [every[index] for index in chosen], [recording.words for recording in recordings]
    templates = (
        EncodedTemplates.of(chain.front_end, statics, words)
        if chain.front_end.pretrained
        else SpectralTemplates.of(statics, words)
    )

    several = kind == SEVERAL_SPEAKERS
    groups = codes([recording.speaker if several else recording.content for recording in recordings])
    model = templates.model
    frames = [example.frames for example in model.examples]
    blocks = model.templates.distances(frames, ExclusionMask(groups[:, None], groups[:, None]))
    held_out = np.concatenate([model.word_costs(block) for _, block in blocks])
    said = np.searchsorted(model.words, [word for (word,) in words])
    usual = _usual_costs(held_out[np.arange(len(said)), said], said, prior)
    verifier = Verifier(templates, usual, prior)
    threshold = min(prior.threshold, _kept_from(verifier, held_out, said)) if several else prior.threshold
    return replace(recogniser, verifier=verifier, threshold=threshold)


def training_kind(templates: Sequence[Recording]) -> str:
    if len({recording.speaker for recording in templates}) > 1:
        return SEVERAL_SPEAKERS
    return ONE_SPEAKER if len(templates) >= ENOUGH_TAKES * len({r.words for r in templates}) else FEW_TAKES


def _choose_templates(pool: Pool, learnt: Indices) -> list[int]:
    """Return some takes of each single word, drawn from each speaker in turn, in the pool's order."""
    single = [index for index in learnt.tolist() if len(pool.recordings[index].words) == 1]
    recordings = [pool.recordings[index] for index in single]
    words = max(len({recording.words for recording in recordings}), 1)
    quota = min(TEMPLATES_PER_WORD, max(MOST_TEMPLATES // words, MATCHER.k))
    return [single[place] for place in balanced_sample(recordings, quota)]


def _usual_costs(costs: Matrix, said: Indices, prior: Calibration) -> Matrix:
    """Return each word's mean held-out cost. A word with one take gets that of the others, or the prior."""
    known = np.isfinite(costs)
    overall = costs[known].mean() if known.any() else prior.same_word
    counts, sums = (np.bincount(said[known], values, said.max() + 1) for values in (None, costs[known]))
    return np.where(counts, sums / counts.clip(1), overall).clip(LEAST_COST)


def _kept_from(verifier: Verifier, held_out: Matrix, said: Indices) -> float:
    """Return the score that `STRANGERS_KEPT` of the templates reach without their own speaker."""
    known = np.isfinite(held_out[np.arange(len(said)), said])
    scores = verifier.probabilities(held_out[known], said[known].tolist()) if known.any() else [1]
    return float(f"{np.quantile(scores, 1 - STRANGERS_KEPT):.2g}")
