"""Joins the encoder and the decoder into the graph of a spotter's file."""

import json
from collections.abc import Sequence

import numpy as np
from onnx import ModelProto, TensorProto, helper

from recognizer.features.steps.onnx_graph import Graph
from recognizer.quantities import WIDEBAND_RATE, Matrix
from recognizer.spotting.decoder import HOP, Classifier, State, add_alignment, add_pick
from recognizer.spotting.encoder import AHEAD, FRAME, add_encoder
from recognizer.spotting.file import FORMAT, RESULTS, THRESHOLD, WORD_SCORES
from recognizer.spotting.filler import Filler

WINDOW = 52
"""In frames."""
EDGE = 1.5
"""How many frames of a word lie beyond its first state, and beyond its last."""
LEAD_IN = 4
"""The frames before a word that have states too. They tell its start from the middle of a longer word."""
SPREAD = 0.05
"""The difference between alignment scores that multiplies the odds of a word by e."""
DEFAULT_THRESHOLD = 0.5


def build(words: Sequence[str], filler: Filler, classifier: Classifier, boundaries: Matrix) -> ModelProto:
    """Return a spotter that gives each word the score 0.5 where its alignment scores its boundary."""
    graph = Graph()
    op, state = graph.op, State(graph)
    frames = add_encoder(
        graph, state.extended("samples", (WINDOW - HOP) * FRAME), WINDOW, HOP, filler.highest
    )
    frames = op("MatMul", op("Sub", frames, filler.mean), filler.projection)
    aligned, lengths = add_alignment(graph, state, frames, classifier)
    lengths = op("Max", op("Sub", lengths, float(LEAD_IN)), 1.0)
    scores = op("Sigmoid", op("Div", op("Sub", aligned, boundaries[:, None]), SPREAD), result=WORD_SCORES)
    pick = add_pick(graph, state, scores, lengths, graph.constant(np.array([DEFAULT_THRESHOLD]), THRESHOLD))
    op("Cast", pick.word, to=TensorProto.INT64, result="word")
    op("Identity", pick.score, result="score")
    last_state, seconds = op("Add", pick.age, AHEAD + 0.5), FRAME / WIDEBAND_RATE
    op("Mul", op("Add", op("Add", last_state, pick.length), EDGE), seconds, result="start")
    op("Mul", op("Sub", last_state, EDGE), seconds, result="end")
    state.finish()
    inputs = {"samples": [HOP * FRAME], "state": [state.size]}
    outputs = {name: [1] for name in RESULTS} | {"next_state": [state.size]}
    model = graph.model(inputs, outputs, integers=["word"])
    about = {"words": json.dumps(list(words)), "hop": HOP * FRAME, "state_size": state.size}
    about |= {"rate": WIDEBAND_RATE, "format": FORMAT}
    helper.set_model_props(model, {key: str(value) for key, value in about.items()})
    return model
