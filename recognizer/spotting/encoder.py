"""From a window of audio to frames: the first layers of Whisper's encoder, up to some frequency.

Those layers tell a word from other speech better than the last ones do, at half the cost.
"""

from functools import cache
from typing import Any

import numpy as np

from recognizer.features.steps import whisper_encoder as whisper
from recognizer.features.steps.onnx_graph import Graph, session
from recognizer.features.steps.whisper_network import Layers
from recognizer.features.steps.whisper_weights import DEFAULT_MODEL, Weights, load_weights
from recognizer.features.whisper import HOP as FRAME
from recognizer.quantities import WIDEBAND_RATE, Matrix, Samples
from recognizer.threads import Mapper

LAYERS = 2
LOWEST = 80
TELEPHONE_BAND, WIDE_BAND = 3700, 7600
"""The highest frequency that it hears. With the first, takes and streams may have any rate.
The second keeps the fricatives, without which a stranger's words are often taken for others."""
LEAST_POWER = 1e-10
# Durations in frames of 20 ms.
AHEAD = 6
"""How much the encoder hears after the last frame that is kept."""
TRAINING_WINDOW, TRAINING_KEPT = 72, 48
"""Training keeps more of each window than listening does, which halves its time."""


def add_encoder(graph: Graph, samples: str, window: int, kept: int, highest: int) -> str:
    """Add the encoder of `window` frames of samples. It gives the last `kept` frames before `AHEAD`."""
    weights, encoder = _weights(), whisper.load_encoder(DEFAULT_MODEL)
    layers, bias = Layers(graph, weights), encoder.attention_bias(window)
    hidden = layers.embedding(
        _spectrogram(graph, samples, highest), weights["embed_positions.weight"][:window]
    )
    rows = [window - AHEAD - kept - 1], [window - AHEAD]
    for layer in range(LAYERS):
        last = layer == LAYERS - 1
        hidden = layers.transformer(hidden, layer, encoder.padding[layer], bias, rows if last else None)
    hidden = layers.normalised(hidden, f"layers.{LAYERS}.self_attn_layer_norm")
    # Each frame is averaged with the one before it, since a word has a state for every two.
    return graph.op(
        "Mul", graph.op("Add", graph.slice(hidden, 0, kept), graph.slice(hidden, 1, kept + 1)), 0.5
    )


def encode(samples: Samples, highest: int, mapper: Mapper = map) -> Matrix:
    """Return a frame for every `FRAME` samples of some training audio, of any length."""
    count, before = len(samples) // FRAME, TRAINING_WINDOW - AHEAD - TRAINING_KEPT
    padded = np.pad(samples.astype(np.float32), (before * FRAME, TRAINING_WINDOW * FRAME))
    windows = (padded[first * FRAME :][: TRAINING_WINDOW * FRAME] for first in range(0, count, TRAINING_KEPT))
    encoder = _training_session(highest)
    return np.concatenate([*mapper(lambda each: encoder.run(None, {"samples": each})[0], windows)])[:count]


def _spectrogram(graph: Graph, samples: str, highest: int) -> str:
    """Add Whisper's input. Each window is scaled by its own loudest band, so the level does not matter."""
    op, length = graph.op, whisper.LENGTH
    bins = np.arange(LOWEST * length // WIDEBAND_RATE, highest * length // WIDEBAND_RATE + 1, dtype=int)
    angles = 2 * np.pi * np.outer(bins, np.arange(length)) / length
    basis = np.concatenate([np.cos(angles), np.sin(angles)]) * whisper.WINDOW
    pads = [length // 2, length // 2 - whisper.HOP]
    parts = op("Conv", op("Reshape", samples, [1, 1, -1]), basis[:, None], strides=[whisper.HOP], pads=pads)
    parts = op("Transpose", op("Squeeze", parts, [0]))
    filters = whisper.mel_filters(_weights()["conv1.weight"].shape[1])[bins]
    powers = op("MatMul", op("Mul", parts, parts), np.concatenate([filters, filters]))
    relative = op("Div", powers, op("Max", op("ReduceMax", powers), LEAST_POWER))
    logs = op("Log", op("Max", relative, 10 ** (whisper.FLOOR - whisper.LOUDEST)))
    loudest, a_tenth = whisper.scaled(np.array([whisper.LOUDEST, whisper.LOUDEST - 1]))
    return op("Add", op("Mul", logs, (loudest - a_tenth) / np.log(10)), loudest)


@cache
def _weights() -> Weights:
    return load_weights(DEFAULT_MODEL)


@cache
def _training_session(highest: int) -> Any:
    graph = Graph()
    frames = add_encoder(graph, "samples", TRAINING_WINDOW, TRAINING_KEPT, highest)
    return session(graph.model({"samples": [TRAINING_WINDOW * FRAME]}, {frames: None}))
