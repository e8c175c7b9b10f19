"""Builds ONNX graphs of standard operators, and runs them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import ModelProto, TensorProto, helper, numpy_helper

from recognizer.errors import SpecError
from recognizer.imports import IMPORT_LOCK

OPERATOR_SET, FILE_VERSION = 20, 9

Shapes = Mapping[str, Sequence[int] | None]
"""Tensors by name. One whose shape varies has None."""


class Graph:
    """A tensor is its name, and each method returns that of its result."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def op(self, kind: str, *operands: ArrayLike, result: str = "", **attributes: Any) -> str:
        """Add an operation. An operand is a tensor, or the value of a constant."""
        return self.op_with_results(kind, 1, *operands, result=result, **attributes)[0]

    def op_with_results(
        self, kind: str, count: int, *operands: ArrayLike, result: str = "", **attributes: Any
    ) -> list[str]:
        names = [one if isinstance(one, str) else self.constant(one) for one in operands]
        first = result or f"result{len(self._nodes)}"
        results = [first, *(f"{first}.{place}" for place in range(1, count))]
        self._nodes.append(helper.make_node(kind, names, results, **attributes))
        return results

    def constant(self, value: ArrayLike, name: str = "") -> str:
        """Add a constant. Real numbers are stored in 32 bits."""
        array, name = np.asarray(value), name or f"constant{len(self._constants)}"
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def slice(self, tensor: str, start: int, end: int, axis: int = 0, result: str = "") -> str:
        return self.op("Slice", tensor, [start], [end], [axis], result=result)

    def model(self, inputs: Shapes, outputs: Shapes, integers: Sequence[str] = ()) -> ModelProto:
        """Return the graph as a model. Its inputs and outputs are real, but for the `integers`."""

        def declared(shapes: Shapes) -> list[Any]:
            kinds = {name: TensorProto.INT64 if name in integers else TensorProto.FLOAT for name in shapes}
            return [helper.make_tensor_value_info(name, kinds[name], shapes[name]) for name in shapes]

        graph = helper.make_graph(self._nodes, "graph", declared(inputs), declared(outputs), self._constants)
        operators = [helper.make_opsetid("", OPERATOR_SET)]
        return helper.make_model(graph, opset_imports=operators, ir_version=FILE_VERSION)


def session(model: ModelProto) -> Any:
    """Return an ONNX Runtime session that uses one thread. Threads may share it."""
    # Unless this is set before its import, the runtime reports its use to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        with IMPORT_LOCK:
            import onnxruntime
    except ModuleNotFoundError:
        raise SpecError(
            "This needs the package onnxruntime, which is not installed. It has no release for Python 3.15, "
            "nor for Python 3.14 on macOS 13, so use Python 3.13 there."
        ) from None

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Evaluations already use one thread or process for each core.
    options.enable_cpu_mem_arena = False  # It would keep the memory of the longest input for ever.
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
