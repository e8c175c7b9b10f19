"""How often the 80% interval, from half of a corpus's speakers, holds the WER measured with all of them.

The system is `mfcc` with `dtw`. One matrix of distances serves every draw, and the WER that it gives with
all speakers is checked against `evaluate`. It exits with 1 if under 14 of 20 intervals hold.
"""

import sys
from collections.abc import Callable, Sequence

import numpy as np

import recognizer
from benchmarks.harness import print_table, public_audio
from recognizer.corpora.corpus import Corpus
from recognizer.data.frames import Clip
from recognizer.data.speakers import Speaker, by_speaker
from recognizer.evaluation.learning_curve import LearningCurve, training_sizes
from recognizer.evaluation.protocols import LeaveOneSpeakerOut
from recognizer.features.mfcc import Mfcc
from recognizer.matchers.dtw import Dtw

DRAWS, MUST_HOLD = 20, 14

ErrorCounter = Callable[[Sequence[Speaker], int, int], list[int]]


def error_counter(corpus: Corpus) -> ErrorCounter:
    """Return a function that gives each speaker's errors under `loso:speakers=N` with a seed."""
    front_end, matcher = Mfcc(), Dtw()
    clips = [Clip(audio, *r.speech) for r, audio in zip(corpus, corpus.audio(corpus.recordings), strict=True)]
    vectors = [matcher.vectors(front_end.derive(statics)) for statics in front_end.run(clips)]
    distances = recognizer.dtw_matrix(vectors, metric="sqeuclidean", step=matcher.step, normalize=True)
    said, who = np.array([r.words[0] for r in corpus]), np.array([r.speaker for r in corpus])

    def errors(speakers: Sequence[Speaker], size: int, seed: int) -> list[int]:
        counts = {}
        for [tested], others in LeaveOneSpeakerOut(speakers=size).sides(speakers, seed):
            tests, known = who == tested.name, np.isin(who, [each.name for each in others])
            words, rows = np.unique(said[known]), distances[tests]
            costs = [np.sort(rows[:, known & (said == word)])[:, : matcher.k].mean(axis=1) for word in words]
            counts[tested] = int((words[np.argmin(costs, axis=0)] != said[tests]).sum())
        return [counts[speaker] for speaker in speakers]

    return errors


def measure(name: str) -> list[object]:
    corpus = recognizer.load_corpus(public_audio("corpora", name))
    everyone, errors = by_speaker(corpus), error_counter(corpus)
    measured = sum(errors(everyone, 0, 0)) / len(corpus)
    [evaluated] = recognizer.evaluate(corpus, ["mfcc"], ["dtw"], "loso", threads=1).to_dict()["results"]
    if abs(evaluated["wer"] - measured) > 1e-9:
        sys.exit(f"The distances give a WER of {measured:.2%}, but `evaluate` gives {evaluated['wer']:.2%}.")
    intervals = []
    for seed in range(DRAWS):
        drawn = np.random.default_rng(seed).permutation(len(everyone))[: (len(everyone) + 1) // 2]
        half = [everyone[index] for index in sorted(drawn)]
        sizes, words = training_sizes(len(half) - 1), np.array([len(each.recordings) for each in half])
        curve = LearningCurve(sizes, np.array([errors(half, size, seed) for size in sizes]), words)
        intervals.append(curve.wer_at(len(everyone) - 1))
    held = sum(each.low <= measured <= each.high for each in intervals)
    low, high, width = np.median([(each.low, each.high, each.high - each.low) for each in intervals], axis=0)
    speakers = f"{len(half)} of {len(everyone)}"
    return [name, speakers, f"{measured:.2%}", held, f"{low:.1%} to {high:.1%}", f"{100 * width:.1f}"]


def main() -> None:
    rows = [measure(name) for name in ("arabic", "speech-commands")]
    header = ["Corpus", "Speakers", "WER with all", f"Held, of {DRAWS}", "Median bounds", "Median width"]
    print_table(header, rows)
    sys.exit(any(held < MUST_HOLD for _, _, _, held, *_ in rows))


if __name__ == "__main__":
    main()
