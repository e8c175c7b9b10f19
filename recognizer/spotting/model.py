"""Runs a spotter's graph, hop by hop. Nothing here decides which word was said."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Frames
from recognizer.features.steps.onnx_graph import session
from recognizer.quantities import WIDEBAND_RATE, Matrix, Samples, Seconds
from recognizer.spotting import file

LONGEST_DELAY: Seconds = 0.7
"""The silence that follows a stream, so that its last word is reported."""


class Detection(NamedTuple):
    word: str
    score: float
    start: Seconds
    end: Seconds


class Hop(NamedTuple):
    detection: Detection | None
    scores: Matrix
    """Each word's best score in this hop."""


class SpotterModel:
    """It can be shared between threads."""

    def __init__(self, graph: ModelProto) -> None:
        about = file.metadata(graph)
        self.graph = graph
        self.words: list[str] = json.loads(about["words"])
        self.threshold = float(str(numpy_helper.to_array(file.threshold_tensor(graph))[0]))
        self._hop, self._state_size = int(about["hop"]), int(about["state_size"])
        # One session serves every threshold, and shows the scores of the words that lost.
        opened = ModelProto()
        opened.CopyFrom(graph)
        opened.graph.initializer.remove(file.threshold_tensor(opened))
        opened.graph.input.append(helper.make_tensor_value_info(file.THRESHOLD, TensorProto.FLOAT, [1]))
        opened.graph.output.append(helper.make_tensor_value_info(file.WORD_SCORES, TensorProto.FLOAT, None))
        self._session = session(opened)

    def hops(self, chunks: Iterable[Samples], threshold: float) -> Iterator[Hop]:
        """Yield what the graph says after each hop of a 16 kHz stream that comes in chunks of any size."""
        feed = {
            "state": np.zeros(self._state_size, np.float32),
            file.THRESHOLD: np.full(1, threshold, np.float32),
        }
        wanted, now = [*file.RESULTS, file.WORD_SCORES, "next_state"], 0.0
        for feed["samples"] in self._whole_hops(chunks):
            [word], [score], [start], [end], scores, feed["state"] = self._session.run(wanted, feed)
            now += self._hop / WIDEBAND_RATE
            times = (round(max(now - float(before), 0), 3) for before in (start, end))
            yield Hop(Detection(self.words[word], float(score), *times) if word >= 0 else None, scores.max(1))

    def hear(self, samples: Samples, threshold: float) -> tuple[Hypothesis, list[Detection]]:
        """Return the word that fits best anywhere in a clip, and the words that listening finds in it.

        A word's cost is the negative logarithm of its score.
        """
        detections, scores = zip(*self.hops([samples], threshold), strict=True)
        costs = -np.log(np.max(scores, axis=0).clip(np.finfo(np.float32).tiny), dtype=np.float64)
        return Hypothesis.of_costs(self.words, costs), list(filter(None, detections))

    def recognise(self, tests: Sequence[Frames]) -> list[Hypothesis]:
        """Return a hypothesis for each recording, whose frames are its samples."""
        return [self.hear(test.values.ravel(), self.threshold)[0] for test in tests]

    def _whole_hops(self, chunks: Iterable[Samples]) -> Iterator[Samples]:
        waiting = np.empty(0, np.float32)
        for chunk in chain(chunks, [np.zeros(round(LONGEST_DELAY * WIDEBAND_RATE), np.float32)]):
            waiting = np.concatenate([waiting, chunk], dtype=np.float32)
            whole = len(waiting) - len(waiting) % self._hop
            yield from waiting[:whole].reshape(-1, self._hop)
            waiting = waiting[whole:]
