"""HMM training and decoding against hmmlearn, at equal size and for equal passes, one thread each."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
from hmmlearn.hmm import GMMHMM, GaussianHMM
from threadpoolctl import threadpool_limits

import recognizer
from benchmarks.harness import best_time, print_table, public_audio
from recognizer.data.examples import Example
from recognizer.data.speakers import by_speaker
from recognizer.hmm.training import rounds
from recognizer.matchers.hmm import Hmm
from recognizer.systems.system import System
from recognizer.systems.workspace import Workspace

TEST_TAKES, TRAINING_TAKES = range(5), range(5, 15)


def fsdd_examples() -> tuple[list[Example], list[Example]]:
    corpus, chain = (
        recognizer.load_corpus(public_audio("corpora", "fsdd")),
        System.parse("mfcc+cmvn", "hmm").chains[0],
    )
    training, tests = [], []
    for speaker in by_speaker(r for r in corpus.recordings if r.take < TRAINING_TAKES.stop):
        for recording, frames in zip(
            speaker.recordings, Workspace(corpus).prepared(speaker, chain), strict=True
        ):
            (tests if recording.take in TEST_TAKES else training).append(
                Example(frames, recording.words, speaker.name)
            )
    return training, tests


def train_peer(examples: Sequence[Example], states: int, gaussians: int, passes: int) -> GaussianHMM | GMMHMM:
    """One word, started from evenly cut recordings so that hmmlearn spends its time on Baum-Welch."""
    recordings = [example.frames.values.astype(np.float64) for example in examples]
    frames = np.concatenate(recordings)
    state = np.concatenate([np.arange(len(one)) * states // len(one) for one in recordings])
    means = np.array([frames[state == k].mean(axis=0) for k in range(states)])
    settings = {"n_iter": passes, "tol": -np.inf, "init_params": "", "random_state": 0}
    if gaussians == 1:
        model = GaussianHMM(states, params="mc", **settings)
    else:
        model = GMMHMM(states, gaussians, params="mcw", covars_weight=0.1, **settings)
        model.weights_ = np.full((states, gaussians), 1 / gaussians)
        means = means[:, None] + np.linspace(-0.2, 0.2, gaussians)[:, None]
    model.means_, model.covars_, model.startprob_ = means, np.ones_like(means), np.eye(states)[0]
    model.transmat_ = 0.6 * np.eye(states) + 0.4 * np.eye(states, k=1)
    model.transmat_[-1, -1] = 1
    return model.fit(frames, [len(one) for one in recordings])


def measure(
    training: list[Example], tests: list[Example], states: int, gaussians: int
) -> Iterator[list[str]]:
    matcher, schedule = Hmm(states=states, gaussians=gaussians, silence=False), rounds(gaussians)
    by_word = {
        words: [e for e in training if e.words == words] for words in sorted({e.words for e in training})
    }
    # Our early passes have fewer Gaussians, so hmmlearn gets as many passes as cost the same densities.
    passes = sum(step.passes * step.word_gaussians for step in schedule) // gaussians
    models, peers, heard = matcher.fit(training), {}, {}

    def train_theirs() -> None:
        peers.update({words: train_peer(own, states, gaussians, passes) for words, own in by_word.items()})

    def decode_theirs() -> None:
        heard["theirs"] = [max(peers, key=lambda w: peers[w].decode(t.frames.values)[0]) for t in tests]

    def decode_ours() -> None:
        heard["ours"] = [one.words for one in models.recognise([test.frames for test in tests])]

    for work, peer, own in (
        (f"Train on {len(training)} words", train_theirs, lambda: matcher.fit(training)),
        (f"Decode {len(tests)} words", decode_theirs, decode_ours),
    ):
        theirs, ours = best_time(peer, repeats=1), best_time(own)
        errors = " and ".join(
            str(sum(w != t.words for w, t in zip(found, tests, strict=True))) for found in heard.values()
        )
        yield [
            work,
            f"{states} x {gaussians}",
            f"{theirs:.3f}",
            f"{ours:.3f}",
            f"{theirs / ours:.0f}x",
            errors,
        ]


if __name__ == "__main__":
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    examples = fsdd_examples()
    with threadpool_limits(1):
        print_table(
            ["Work", "States x Gaussians", "hmmlearn, s", "SpeechLab, s", "Ratio", "Errors of each"],
            (row for size in ((8, 1), (16, 3)) for row in measure(*examples, *size)),
        )
