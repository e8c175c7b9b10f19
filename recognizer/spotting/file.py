"""A spotter's `.onnx` file. It ends with a checksum, and only arithmetic of a bounded size is let in."""

import hashlib
import json
from math import prod

import numpy as np
from onnx import AttributeProto, ModelProto, TensorProto, helper, numpy_helper, shape_inference

from recognizer.errors import RecognizerError
from recognizer.quantities import WIDEBAND_RATE

FORMAT = "speechlab-spotter-1"
RESULTS = ("word", "score", "start", "end")
THRESHOLD, WORD_SCORES = "threshold", "word_scores"
"""Tensors inside the graph: a constant, and every word's score at each frame of the hop."""

MAX_BYTES = 15 * 10**6
MAX_NODES, MAX_VALUES = 3000, 32 * 10**6
"""The operations of one hop, and the values that they give. Ten words need about 400 and 3 million."""
SHORTEST_HOP = WIDEBAND_RATE // 10
OPERATORS = frozenset(
    """
    Add And ArgMax ArgMin Cast Concat Conv Div DynamicQuantizeLinear Exp Gather GatherElements Gelu Greater
    GreaterOrEqual Identity LayerNormalization Less LessOrEqual Log MatMul MatMulInteger Max Min Mul ReduceL2
    ReduceMax ReduceMin ReduceSum Reshape Sigmoid Slice Softmax Squeeze Sub Transpose Unsqueeze Where
    """.split()  # noqa: SIM905
)
"""Saved files must open in every later release, so none may be taken out."""
_PLAIN_ATTRIBUTES = (AttributeProto.INT, AttributeProto.INTS, AttributeProto.FLOAT)


def write(model: ModelProto, threshold: float, **about: str) -> bytes:
    """Return the file of a spotter, with this threshold inside, and with `about` among its metadata."""
    copy = ModelProto()
    copy.CopyFrom(model)
    helper.set_model_props(copy, metadata(model) | about)
    threshold_tensor(copy).CopyFrom(numpy_helper.from_array(np.array([threshold], np.float32), THRESHOLD))
    return (body := copy.SerializeToString()) + _seal(body)


def read(data: bytes) -> ModelProto:
    """Return the graph in a file that anyone may have made or edited, or raise RecognizerError."""
    if len(data) > MAX_BYTES:
        raise RecognizerError(f"a spotter's file takes at most {MAX_BYTES // 10**6} MB")
    body = data[: -len(_seal(b""))]
    if not data.endswith(_seal(body)):
        raise RecognizerError(
            "this ONNX file is not a spotter that SpeechLab saved, or it has been cut short or edited since"
        )
    model = ModelProto.FromString(body)
    if (found := metadata(model)["format"]) != FORMAT:
        raise RecognizerError(f"the spotter has the format {found!r:.40}; this release reads {FORMAT}")
    _require_arithmetic(model)
    _require_interface(model)
    return model


def metadata(model: ModelProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in model.metadata_props}


def threshold_tensor(model: ModelProto) -> TensorProto:
    return next(tensor for tensor in model.graph.initializer if tensor.name == THRESHOLD)


def _seal(body: bytes) -> bytes:
    """Return one more entry of metadata, which may simply follow a serialised model."""
    entry = {"key": "sha256", "value": hashlib.sha256(body).hexdigest()}
    return ModelProto(metadata_props=[entry]).SerializeToString()


def _require_arithmetic(model: ModelProto) -> None:
    """Anyone can compute the checksum again, so it does not vouch for the content."""
    graph = model.graph
    for node in graph.node:
        plain = all(attribute.type in _PLAIN_ATTRIBUTES for attribute in node.attribute)
        if node.domain or node.op_type not in OPERATORS or not plain:
            raise RecognizerError(f"the file uses the operator {node.op_type!r:.40} as no spotter does")
    outside = any(tensor.data_location or tensor.external_data for tensor in graph.initializer)
    if outside or model.functions or model.training_info or graph.sparse_initializer or graph.value_info:
        raise RecognizerError("the file refers to other files or has parts that no spotter has")
    too_large = RecognizerError("the file computes far more than a spotter does")
    if len(graph.node) > MAX_NODES:
        raise too_large
    inferred = shape_inference.infer_shapes(model, strict_mode=True).graph
    types = {each.name: each.type.tensor_type for each in (*inferred.value_info, *inferred.output)}
    results = [types[name] for node in graph.node for name in node.output]
    sizes = [[axis.dim_value for axis in result.shape.dim] for result in results]
    known = all(result.HasField("shape") for result in results) and all(n > 0 for size in sizes for n in size)
    if not known or sum(map(prod, sizes)) > MAX_VALUES:
        raise too_large


def _require_interface(model: ModelProto) -> None:
    about, graph = metadata(model), model.graph
    words, hop, size = json.loads(about["words"]), int(about["hop"]), int(about["state_size"])
    shapes = {
        each.name: [axis.dim_value for axis in each.type.tensor_type.shape.dim]
        for each in (*graph.input, *graph.output)
    }
    expected = {"samples": [hop], "state": [size], "next_state": [size]} | {name: [1] for name in RESULTS}
    if shapes != expected or not SHORTEST_HOP <= hop <= WIDEBAND_RATE or int(about["rate"]) != WIDEBAND_RATE:
        raise ValueError("its inputs and outputs are not a spotter's")
    if not (words and all(isinstance(word, str) for word in words) and words == sorted(set(words))):
        raise ValueError("its words are not a sorted list")
