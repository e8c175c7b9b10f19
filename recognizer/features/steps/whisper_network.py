"""Whisper's encoder as ONNX operations, built from its weights.

It differs from the published network in two ways. The transformer's matrix products use 8-bit integers, which
more than doubles the speed. And besides the frames that it is given, attention sees a memory of keys and
values, which stands for frames that need not be computed again.
"""

from itertools import count

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto

from recognizer.features.steps.onnx_graph import Graph, session
from recognizer.features.steps.whisper_weights import Weights
from recognizer.quantities import Matrix

HEAD_WIDTH = 64
"""Every size of Whisper has attention heads this wide."""
LARGEST_WEIGHT = 63
"""With the full range of 8 bits, sums of products overflow on x86 processors that lack VNNI instructions."""


class Network:
    def __init__(self, weights: Weights) -> None:
        self._positions = weights["embed_positions.weight"]
        self.window = len(self._positions)
        """How many frames it was trained to hear at once."""
        self.width, self.bands, _ = weights["conv1.weight"].shape
        self._layers = next(n for n in count() if f"layers.{n}.fc1.weight" not in weights)
        graph = Graph()
        layers = Layers(graph, weights)
        hidden = layers.embedding("mel", "positions")
        for layer in range(self._layers):
            kept = ("first", "end") if layer == self._layers - 1 else None
            hidden = layers.transformer(hidden, layer, f"memory{layer}", "bias", kept)
        layers.normalised(hidden, "layer_norm", result="frames")
        inputs = [
            "mel",
            "positions",
            "bias",
            "first",
            "end",
            *(f"memory{layer}" for layer in range(self._layers)),
        ]
        outputs = ["frames", *(f"attended{layer}" for layer in range(self._layers))]
        self._session = session(graph.model(dict.fromkeys(inputs), dict.fromkeys(outputs), ["first", "end"]))

    def frames(self, mel: Matrix, memory: list[Matrix], attention_bias: Matrix, kept: slice) -> Matrix:
        """Return the `kept` rows of the last layer for a spectrogram of shape (2 * frames, bands).

        `attention_bias` is added to the logits of the memory's entries, and then of the frames.
        """
        return self._run(["frames"], mel, memory, attention_bias, kept)[0]

    def memory(self, mel: Matrix) -> list[Matrix]:
        """Return each layer's keys and values for a spectrogram, of shape (2, heads, frames, 64)."""
        empty = [np.empty((2, self.width // HEAD_WIDTH, 0, HEAD_WIDTH), np.float32)] * self._layers
        wanted = [f"attended{layer}" for layer in range(self._layers)]
        return self._run(wanted, mel, empty, np.zeros(len(mel) // 2, np.float32), slice(1))

    def _run(
        self, wanted: list[str], mel: Matrix, memory: list[Matrix], bias: Matrix, kept: slice
    ) -> list[Matrix]:
        first, end, _ = kept.indices(len(mel) // 2)
        inputs = {"mel": mel, "positions": self._positions[: len(mel) // 2], "bias": bias}
        inputs |= {"first": np.array([first]), "end": np.array([end])}
        inputs |= {f"memory{layer}": entries for layer, entries in enumerate(memory)}
        return self._session.run(wanted, inputs)


class Layers:
    """Each method adds a part of the encoder to a graph, and returns the name of its frames."""

    def __init__(self, graph: Graph, weights: Weights) -> None:
        self._graph, self._op = graph, graph.op
        self._weights = weights
        self._width = len(weights["conv1.bias"])

    def embedding(self, mel: str, positions: ArrayLike) -> str:
        hidden = self._op("Unsqueeze", self._op("Transpose", mel), [0])
        for name, stride in ("conv1", 1), ("conv2", 2):
            convolved = self._op("Conv", hidden, *self._parameters(name), pads=[1, 1], strides=[stride])
            hidden = self._op("Gelu", convolved)
        return self._op("Add", self._op("Transpose", self._op("Squeeze", hidden, [0])), positions)

    def transformer(
        self,
        hidden: str,
        layer: int,
        memory: ArrayLike,
        bias: ArrayLike,
        kept: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> str:
        """Add one layer. If `kept` gives a first frame and an end, it computes only that stretch."""
        name = f"layers.{layer}.self_attn"
        query = [HEAD_WIDTH**-0.5 * part for part in self._parameters(f"{name}.q_proj")]
        key = self._weights[f"{name}.k_proj.weight"], np.zeros(self._width, np.float32)
        value = self._parameters(f"{name}.v_proj")
        normalised = self.normalised(hidden, f"{name}_layer_norm")
        projected = self._linear(normalised, *map(np.concatenate, zip(query, key, value, strict=True)))
        by_head = self._op("Reshape", projected, [-1, 3, self._width // HEAD_WIDTH, HEAD_WIDTH])
        by_head = self._op("Transpose", by_head, perm=[1, 2, 0, 3])  # (3, heads, frames, HEAD_WIDTH)
        queries, own = self._op("Gather", by_head, 0), self._graph.slice(by_head, 1, 3)
        if kept:
            queries = self._op("Slice", queries, *kept, [1])
            hidden = self._op("Slice", hidden, *kept, [0])
        attended = self._op("Concat", memory, own, axis=2, result=f"attended{layer}")
        keys = self._op("Transpose", self._op("Gather", attended, 0), perm=[0, 2, 1])
        logits = self._op("Add", self._op("MatMul", queries, keys), bias)
        mixed = self._op("MatMul", self._op("Softmax", logits), self._op("Gather", attended, 1))
        mixed = self._op("Reshape", self._op("Transpose", mixed, perm=[1, 0, 2]), [-1, self._width])
        hidden = self._op("Add", hidden, self._linear(mixed, *self._parameters(f"{name}.out_proj")))
        return self._op("Add", hidden, self._feed_forward(hidden, f"layers.{layer}"))

    def normalised(self, hidden: str, name: str, result: str = "") -> str:
        return self._op("LayerNormalization", hidden, *self._parameters(name), result=result)

    def _feed_forward(self, hidden: str, name: str) -> str:
        normalised = self.normalised(hidden, f"{name}.final_layer_norm")
        expanded = self._op("Gelu", self._linear(normalised, *self._parameters(f"{name}.fc1")))
        return self._linear(expanded, *self._parameters(f"{name}.fc2"))

    def _linear(self, inputs: str, weight: Matrix, bias: Matrix) -> str:
        """Each row of the weights has its own scale, and the inputs of one call share theirs.

        The runtime fuses these operations into one.
        """
        scales = np.abs(weight).max(axis=1).clip(np.finfo(np.float32).tiny) / LARGEST_WEIGHT
        integers = np.rint(weight / scales[:, None]).astype(np.int8).T
        quantised, scale, zero = self._graph.op_with_results("DynamicQuantizeLinear", 3, inputs)
        product = self._op("Cast", self._op("MatMulInteger", quantised, integers, zero), to=TensorProto.FLOAT)
        return self._op("Add", self._op("Mul", product, self._op("Mul", scale, scales)), bias)

    def _parameters(self, name: str) -> tuple[Matrix, Matrix]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
