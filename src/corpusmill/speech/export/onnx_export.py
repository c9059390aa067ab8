"""Jasper as an ONNX graph. MindSpore's own exporter misorders the pads and fixes the length."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from corpusmill.speech.export.layers import Convolution, Layer

OPSET, IR_VERSION = 13, 7
# A protocol buffer holds 2 GiB at most.
MOST_INLINE_BYTES = 2_000_000_000


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def add(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def mask(self, hidden: str, lengths: str) -> str:
        """1 at each utterance's own frames: batch by 1 by frames."""
        frames = self.add("Gather", self.add("Shape", hidden), self.constant(2))
        positions = self.add("Range", self.constant(0), frames, self.constant(1))
        ends = self.add("Unsqueeze", lengths, self.constant([1, 2]))
        return self.add("Cast", self.add("Less", positions, ends), to=TensorProto.FLOAT)

    def convolve(self, each: Convolution, hidden: str) -> str:
        weights = (self.constant(each.weight), self.constant(each.bias))
        shape = {"dilations": [each.dilation], "strides": [each.stride], "pads": [each.padding] * 2}
        return self.add("Conv", hidden, *weights, name="", **shape)


def write_onnx(path: Path, layers: list[Layer]) -> None:
    graph, first = _Graph(), layers[0][0]
    rounded_up = graph.add("Add", "lengths", graph.constant(first.stride - 1))
    lengths = graph.add("Div", rounded_up, graph.constant(first.stride), name="output_lengths")
    outputs, mask = [graph.add("Mul", "features", graph.mask("features", "lengths"))], ""
    for layer in layers:
        hidden, *residuals = (graph.convolve(each, outputs[each.source]) for each in layer)
        for residual in residuals:
            hidden = graph.add("Add", hidden, residual)
        if layer is not layers[-1]:
            mask = mask or graph.mask(hidden, lengths)
            outputs.append(graph.add("Mul", graph.add("Relu", hidden), mask))
    graph.add("LogSoftmax", graph.add("Transpose", hidden, perm=[0, 2, 1]), name="log_probs", axis=-1)

    declare, mels, labels = helper.make_tensor_value_info, first.weight.shape[1], len(layers[-1][0].bias)
    inputs = [
        declare("features", TensorProto.FLOAT, ["batch", mels, "frames"]),
        declare("lengths", TensorProto.INT64, ["batch"]),
    ]
    results = [
        declare("log_probs", TensorProto.FLOAT, ["batch", "output_frames", labels]),
        declare("output_lengths", TensorProto.INT64, ["batch"]),
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "jasper", inputs, results),
        producer_name="corpusmill",
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    while graph.constants:  # One at a time, so that a large model is not held twice more.
        model.graph.initializer.append(graph.constants.pop())
    is_large = sum(each.weight.nbytes for layer in layers for each in layer) > MOST_INLINE_BYTES
    onnx.save_model(model, path, save_as_external_data=is_large, location=f"{path.name}.data")
    onnx.checker.check_model(path)
