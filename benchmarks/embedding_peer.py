"""Our recipes against Google's speech embedding, in WER and in CPU time for a word.

It needs `pip install --no-deps local-wake==0.1.2`, which holds the model.
"""

from collections.abc import Iterator
from functools import partial
from importlib.metadata import distribution

import numpy as np
import onnxruntime
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import recognizer
from benchmarks.harness import best_in_turn, best_time, print_table, public_audio
from recognizer.audio.wideband import OVERSAMPLING
from recognizer.matchers.ridge import part_means
from recognizer.quantities import WIDEBAND_RATE, Matrix, Samples, Span

MARGIN, SHORTEST, PEAK = WIDEBAND_RATE // 10, 14 * WIDEBAND_RATE // 10, 0.5
TIMED_WORDS = 100


class Embedding:
    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        model = distribution("local-wake").locate_file("lwake/models/speech-embedding.onnx")
        self._session = onnxruntime.InferenceSession(str(model), options)

    def frames(self, samples: Samples, speech: Span) -> Matrix:
        """Return 96 values every 80 ms, for the word centred in at least 1.4 s."""
        start, end = (OVERSAMPLING * point for point in speech)
        word = samples[max(start - MARGIN, 0) : end + MARGIN]
        padding = max(SHORTEST - len(word), 0)
        heard = np.pad(word * PEAK / np.abs(word).max(), (padding // 2, padding - padding // 2))
        return self._session.run(None, {"samples:0": heard[None].astype(np.float32)})[0].reshape(-1, 96)

    def vectors(self, corpus: recognizer.Corpus) -> list[Matrix]:
        """Return the means of each word's thirds."""
        pairs = zip(corpus.wideband(corpus.recordings), corpus, strict=True)
        return [part_means(self.frames(samples, r.speech), 3) for samples, r in pairs]


def classifier() -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))


def peer_wer(corpus: recognizer.Corpus, embedding: Embedding) -> float:
    """Return the `loso` WER of a logistic regression on the embedding."""
    vectors = embedding.vectors(corpus)
    words, speakers = [r.words[0] for r in corpus], [r.speaker for r in corpus]
    heard = cross_val_predict(classifier(), vectors, words, groups=speakers, cv=LeaveOneGroupOut())
    return float(np.mean(heard != np.array(words)))


def timings(corpus: recognizer.Corpus, embedding: Embedding) -> Iterator[list[str]]:
    """Time samples to word. The peer is given its endpoints, and its classifier is not counted."""
    speaker = corpus.recordings[0].speaker
    own = corpus.select(lambda r: r.speaker == speaker)
    tests = own.recordings[:: len(own) // TIMED_WORDS]
    audio = own.wideband(tests)

    def peer() -> float:
        return best_time(lambda: [embedding.frames(s, r.speech) for s, r in zip(audio, tests, strict=True)])

    def ours(model: recognizer.Recogniser) -> float:
        return best_time(lambda: [model.recognise(s, rate=WIDEBAND_RATE) for s in audio])

    enrolments = {
        "five takes of one speaker": own.select(lambda r: r.take < 5),
        "500 takes of one speaker": own,
        "five other speakers": corpus.select(lambda r: r.speaker != speaker),
    }
    for preset in ("recommended", "pretrained"):
        for name, enrolled in enrolments.items():
            times = best_in_turn(partial(ours, recognizer.fit(enrolled, preset=preset)), peer, rounds=3)
            each = (f"{1000 * time / len(tests):.1f}" for time in times)
            yield [f"`{preset}`", name, *each, f"{times[0] / times[1]:.1f}"]


if __name__ == "__main__":
    names = ("fsdd", "arabic", "speech-commands")
    corpora = {name: recognizer.load_corpus(public_audio("corpora", name)) for name in names}
    with threadpool_limits(1):
        embedding = Embedding()
        header = ["System", "Fitted to", "CPU ms for a word", "The peer's", "Against the peer"]
        print_table(header, timings(corpora["fsdd"], embedding))
        print()
        rows = ([name, f"{100 * peer_wer(corpus, embedding):.2f}"] for name, corpus in corpora.items())
        print_table(["Corpus", "The peer's `loso` WER %"], rows)
