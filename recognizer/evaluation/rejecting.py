"""Runs a fold of the `open-set` protocol, in which a recogniser may say that it heard none of its words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognizer.audio.endpoints import Adaptive
from recognizer.audio.wideband import OVERSAMPLING
from recognizer.data.examples import Hypothesis
from recognizer.data.scoring import OTHER, Prediction
from recognizer.digests import seeded
from recognizer.evaluation.planning import Unit
from recognizer.quantities import RATE, WIDEBAND_RATE, Samples
from recognizer.systems.conditions import COLOURS, Condition, Noise
from recognizer.systems.pool import Pool
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.verification import Verifier

NOISE_CLIPS = 6
"""For each fitted recogniser."""
CLIP_SAMPLES = (2 * RATE // 5, RATE)


def verified(
    recogniser: Recogniser,
    pool: Pool,
    tests: Sequence[int],
    condition: Condition,
    hypotheses: Sequence[Hypothesis],
    predictions: Sequence[Prediction],
) -> list[Prediction]:
    """Return the predictions with `OTHER` for each word that was not enrolled, and each that is rejected.

    A rejected guess becomes the runner-up.
    """
    if isinstance(verifier := recogniser.verifier, Verifier):
        system, workspace = recogniser.system, pool.workspace
        chain = replace(system.chains[0], endpointer=system.verifier_endpointer, front_end=verifier.front_end)
        speaker = next(s for s in pool.speakers if pool.recordings[tests[0]] in s.recordings)
        spans = ((clip.start, clip.end) for clip in workspace.clips(speaker, Adaptive(), condition))
        heard = zip(workspace.statics(speaker, chain, condition), spans, strict=True)
        own = dict(zip(speaker.recordings, heard, strict=True))
        scores = [
            recogniser.verify(hypothesis, *own[pool.recordings[index]])
            for hypothesis, index in zip(hypotheses, tests, strict=True)
        ]
    else:  # A spotter's cost is the negative logarithm of its score.
        scores = [float(np.exp(-one.costs[0][1])) for one in hypotheses]
    decided = []
    for prediction, score in zip(predictions, scores, strict=True):
        enrolled = prediction.reference[0] in recogniser.words
        prediction = replace(
            prediction, reference=prediction.reference if enrolled else (OTHER,), score=score
        )
        if not recogniser.accepts(score):
            guess = " ".join(prediction.words) or None
            prediction = replace(
                prediction, words=(OTHER,), cost=None, runner_up=guess, runner_up_cost=prediction.cost
            )
        decided.append(prediction)
    return decided


class NoiseClips:
    """Cuts of the noises that the evaluation names, or else of generated ones. Babble is left out."""

    def __init__(self, unit: Unit, pool: Pool) -> None:
        named = [noise for noise in unit.conditions.noises if not noise.voices]
        noises = named or [Noise(kind, kind) for kind in COLOURS]
        self._sounds = [pool.workspace.noise(noise, unit.seed) for noise in noises]
        self._seed = unit.seed

    def scores(self, recogniser: Recogniser, fold: object) -> list[float]:
        """Return the scores of some clips, which differ from fold to fold."""
        random = seeded(self._seed, fold)
        clips = [
            self._cut(self._sounds[n % len(self._sounds)], random)
            for n in random.permutation(max(NOISE_CLIPS, len(self._sounds)))
        ]
        answers = recogniser.recognise_batch(
            [clip for clip in clips if np.ptp(clip) > 1e-3], rate=WIDEBAND_RATE
        )
        return [round(one.score, 4) for one in answers if one.score is not None]

    @staticmethod
    def _cut(sound: Samples, random: np.random.Generator) -> Samples:
        length = OVERSAMPLING * int(random.integers(*CLIP_SAMPLES))
        start = int(random.integers(max(len(sound) - length, 1)))
        return sound[start : start + length]
