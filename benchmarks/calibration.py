"""Fits the weights that turn a verifier's evidence into a probability, and checks the present ones.

Trials cover one to eight enrolled words, one to twenty takes, and one speaker or several. The weights come
from FSDD and Arabic. Speech Commands is only a check. Usage: python -m benchmarks.calibration [FEATURE]
"""

import sys
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np
from sklearn.linear_model import LogisticRegression

import recognizer
from benchmarks.harness import print_table, public_audio
from recognizer.data.examples import Indices, codes
from recognizer.data.speakers import by_speaker
from recognizer.quantities import Matrix
from recognizer.systems.calibration import FOR_MFCC, calibrated, training_kind, verifying_chain
from recognizer.systems.pool import Pool
from recognizer.systems.system import System
from recognizer.systems.training import train
from recognizer.systems.workspace import Workspace

WORDS, TAKES, REPEATS, SPEAKER_FOLDS, MOST_TESTS = (1, 2, 4, 8), (1, 2, 5, 20), 2, 3, 150
BINS = (0, 0.1, 0.5, 0.9, 0.99, 1)
Trials = tuple[Matrix, ...]
"""Evidence, present scores, whether each claim was right, weights that even that out, and training kinds."""


def enrolments(pool: Pool, word: Indices, random: np.random.Generator) -> Iterator[tuple[Indices, Indices]]:
    """Yield the recordings to enrol and those to test."""
    speaker = codes([recording.speaker for recording in pool.recordings])
    rank = np.concatenate([each.ranks for each in pool.speakers])
    for size, _ in product(WORDS, range(REPEATS)):
        for who, takes in product(np.unique(speaker), TAKES):
            own, chosen = speaker == who, np.isin(word, random.permutation(10)[:size])
            yield np.flatnonzero(own & chosen & (rank < takes)), np.flatnonzero(own & (rank >= takes))
        for fold in range(SPEAKER_FOLDS):
            held, chosen = speaker % SPEAKER_FOLDS == fold, np.isin(word, random.permutation(10)[:size])
            yield np.flatnonzero(~held & chosen), np.flatnonzero(held)


def trials(name: str, system: System) -> Trials:
    corpus, random = recognizer.load_corpus(public_audio("corpora", name)), np.random.default_rng(0)
    pool = Pool(by_speaker(corpus.select(lambda r: r.take < 30).recordings), Workspace(corpus))
    statics = [
        f for speaker in pool.speakers for f in pool.workspace.statics(speaker, verifying_chain(system))
    ]
    said, found = np.array([recording.words[0] for recording in pool.recordings]), []
    for learn, tests in enrolments(pool, codes(said.tolist()), random):
        tests = random.permutation(tests)[:MOST_TESTS]
        if not np.isin(said[tests], said[learn]).any() or np.isin(said[tests], said[learn]).all():
            continue
        verifier = calibrated(train(system, pool, learn), pool, learn).verifier
        costs = verifier.costs([statics[index] for index in tests])
        claimed = costs.argmin(axis=1)
        right = np.array(verifier.words)[claimed] == said[tests]
        weights = 1 / np.bincount(right, minlength=2)[right.astype(int)]
        kinds = np.full(len(tests), training_kind([pool.recordings[index] for index in learn]))
        scores = verifier.probabilities(costs, claimed)
        found.append((verifier.evidence(costs, claimed), scores, right, weights, kinds))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def reliability(scores: Matrix, right: Matrix, weights: Matrix) -> list[str]:
    hits, every = (np.histogram(scores, BINS, weights=each)[0] for each in (weights * right, weights))
    return [f"{share:.3f}" for share in hits / every]


if __name__ == "__main__":
    system = System.parse(sys.argv[1] if sys.argv[1:] else "mfcc", "dtw")
    every = {name: trials(name, system) for name in ("fsdd", "arabic", "speech-commands")}
    evidence, _, right, weights, kinds = map(np.concatenate, zip(every["fsdd"], every["arabic"], strict=True))
    for kind in FOR_MFCC:
        own, model = kinds == kind, LogisticRegression(C=100, fit_intercept=False, max_iter=1000)
        print(f"{kind}:", model.fit(evidence[own], right[own], weights[own]).coef_[0].round(2).tolist())
    print("\nThe share of claims that were right, by their present score:")
    header = ["Corpus", *(f"{low} to {high}" for low, high in pairwise(BINS))]
    print_table(header, ([name, *reliability(*found[1:4])] for name, found in every.items()))
