"""Finds a recogniser's threshold for rejection."""

import numpy as np

from recognizer.data.examples import ExclusionMask, Hypothesis, Indices, codes
from recognizer.systems.pool import Pool
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.rejection import MAX_TRIALS, Rejection


def calibrate(recogniser: Recogniser, pool: Pool, learnt: Indices) -> Rejection | None:
    """Try some training recordings as unknown words, by leaving out the cost of their own word."""
    if recogniser.ensemble.learns or recogniser.ensemble.strings:
        return None
    trials = np.unique(learnt[np.linspace(0, len(learnt) - 1, MAX_TRIALS).astype(int)])
    contents = codes([recording.content for recording in pool.recordings])[:, None]
    frames = [[pool.training(chain)[index] for index in trials] for chain in recogniser.ensemble.chains]
    heard = recogniser.match(frames, ExclusionMask(contents[trials], contents[learnt]))
    own = np.array([pool.recordings[index].words for index in trials]) == np.array(recogniser.words)
    return Rejection.calibrate(Hypothesis.cost_matrix(heard, recogniser.words), own)
