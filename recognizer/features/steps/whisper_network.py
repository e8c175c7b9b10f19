"""Whisper's encoder as an ONNX Runtime session, built from its weights.

It differs from the published network in two ways. The transformer's matrix products use 8-bit integers, which
more than doubles the speed. And besides the frames that it is given, attention sees a memory of keys and
values, which stands for frames that need not be computed again.
"""

import os
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from recognizer.features.steps.whisper_weights import Weights
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Matrix

HEAD_WIDTH = 64
"""Every size of Whisper has attention heads this wide."""
LARGEST_WEIGHT = 63
"""With the full range of 8 bits, sums of products overflow on x86 processors that lack VNNI instructions."""
RUNTIME_OPERATORS = "com.microsoft"
OPERATOR_SETS, FILE_VERSION = {"": 20, RUNTIME_OPERATORS: 1}, 9


class Network:
    def __init__(self, weights: Weights) -> None:
        self._positions = weights["embed_positions.weight"]
        self.window = len(self._positions)
        """How many frames it was trained to hear at once."""
        self.width, self.bands, _ = weights["conv1.weight"].shape
        self._layers = next(n for n in count() if f"layers.{n}.fc1.weight" not in weights)
        self._session = _session(_Graph(weights).encoder(self._layers))

    def frames(self, mel: Matrix, memory: list[Matrix], attention_bias: Matrix) -> Matrix:
        """Return the last layer, of shape (frames, width), for a spectrogram of shape (2 * frames, bands).

        `attention_bias` is added to the logits of the memory's entries, and then of the frames.
        """
        return self._run(["frames"], mel, memory, attention_bias)[0]

    def memory(self, mel: Matrix) -> list[Matrix]:
        """Return each layer's keys and values for a spectrogram, of shape (2, heads, frames, 64)."""
        empty = [np.empty((2, self.width // HEAD_WIDTH, 0, HEAD_WIDTH), np.float32)] * self._layers
        wanted = [f"attended{layer}" for layer in range(self._layers)]
        return self._run(wanted, mel, empty, np.zeros(len(mel) // 2, np.float32))

    def _run(self, wanted: list[str], mel: Matrix, memory: list[Matrix], bias: Matrix) -> list[Matrix]:
        inputs = {"mel": mel, "positions": self._positions[: len(mel) // 2], "bias": bias}
        inputs |= {f"memory{layer}": entries for layer, entries in enumerate(memory)}
        return self._session.run(wanted, inputs)


def _session(model: bytes) -> Any:
    # Unless this is set before its import, the runtime reports its use to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    with IMPORT_LOCK:
        import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Evaluations already use one thread or process for each core.
    options.enable_cpu_mem_arena = False  # It would keep the memory of the longest input for ever.
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class _Graph:
    """Each method adds operations, and returns the name of their result."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._width = len(weights["conv1.bias"])
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def encoder(self, layers: int) -> bytes:
        """Return the whole model, serialised."""
        hidden = self._op("Unsqueeze", self._op("Transpose", "mel"), [0])
        for name, stride in ("conv1", 1), ("conv2", 2):
            convolved = self._op("Conv", hidden, *self._parameters(name), pads=[1, 1], strides=[stride])
            hidden = self._op("Gelu", convolved)
        hidden = self._op("Add", self._op("Transpose", self._op("Squeeze", hidden, [0])), "positions")
        for layer in range(layers):
            hidden = self._op("Add", hidden, self._attention(hidden, layer))
            hidden = self._op("Add", hidden, self._feed_forward(hidden, layer))
        self._op("LayerNormalization", hidden, *self._parameters("layer_norm"), result="frames")

        def tensors(*names: str) -> list[Any]:
            return [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]

        inputs = tensors("mel", "positions", "bias", *(f"memory{layer}" for layer in range(layers)))
        outputs = tensors("frames", *(f"attended{layer}" for layer in range(layers)))
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        sets = [helper.make_opsetid(*operators) for operators in OPERATOR_SETS.items()]
        return helper.make_model(graph, opset_imports=sets, ir_version=FILE_VERSION).SerializeToString()

    def _attention(self, hidden: str, layer: int) -> str:
        name = f"layers.{layer}.self_attn"
        normalised = self._op("LayerNormalization", hidden, *self._parameters(f"{name}_layer_norm"))
        query = [HEAD_WIDTH**-0.5 * part for part in self._parameters(f"{name}.q_proj")]
        key = self._weights[f"{name}.k_proj.weight"], np.zeros(self._width, np.float32)
        value = self._parameters(f"{name}.v_proj")
        projected = self._linear(normalised, *map(np.concatenate, zip(query, key, value, strict=True)))
        by_head = self._op("Reshape", projected, [-1, 3, self._width // HEAD_WIDTH, HEAD_WIDTH])
        by_head = self._op("Transpose", by_head, perm=[1, 2, 0, 3])  # (3, heads, frames, HEAD_WIDTH)
        own = self._op("Slice", by_head, [1], [3])
        attended = self._op("Concat", f"memory{layer}", own, axis=2, result=f"attended{layer}")
        keys = self._op("Transpose", self._op("Gather", attended, 0), perm=[0, 2, 1])
        logits = self._op("Add", self._op("MatMul", self._op("Gather", by_head, 0), keys), "bias")
        mixed = self._op("MatMul", self._op("Softmax", logits), self._op("Gather", attended, 1))
        mixed = self._op("Reshape", self._op("Transpose", mixed, perm=[1, 0, 2]), [-1, self._width])
        return self._linear(mixed, *self._parameters(f"{name}.out_proj"))

    def _feed_forward(self, hidden: str, layer: int) -> str:
        name = f"layers.{layer}"
        normalised = self._op("LayerNormalization", hidden, *self._parameters(f"{name}.final_layer_norm"))
        expanded = self._op("Gelu", self._linear(normalised, *self._parameters(f"{name}.fc1")))
        return self._linear(expanded, *self._parameters(f"{name}.fc2"))

    def _linear(self, inputs: str, weight: Matrix, bias: Matrix) -> str:
        """Each row of the weights has its own scale. The runtime scales the inputs of one call together."""
        scales = np.abs(weight).max(axis=1).clip(np.finfo(np.float32).tiny) / LARGEST_WEIGHT
        integers = np.rint(weight / scales[:, None]).astype(np.int8).T
        return self._op("DynamicQuantizeMatMul", inputs, integers, scales, "", bias, domain=RUNTIME_OPERATORS)

    def _parameters(self, name: str) -> tuple[Matrix, Matrix]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _op(self, kind: str, *operands: ArrayLike, result: str = "", **attributes: Any) -> str:
        """An operand is the name of an earlier result, the value of a constant, or empty if left out."""
        names = [one if isinstance(one, str) else self._constant(one) for one in operands]
        result = result or f"result{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, value: ArrayLike) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
