"""Jasper as a MindIR graph, with the inputs and outputs of the ONNX one."""

import shutil
from contextlib import chdir
from pathlib import Path
from typing import Any

import mindspore
from mindspore import Parameter, Tensor, nn, ops

from corpusmill.core.io.files import files_under
from corpusmill.speech.export.exported import open_axes
from corpusmill.speech.export.layers import Convolution, Layer


class _Convolution(nn.Cell):  # type: ignore[misc]
    def __init__(self, each: Convolution) -> None:
        super().__init__()
        self.source = each.source
        self.weight = Parameter(Tensor(each.weight[:, :, None]), "weight", requires_grad=False)
        self.bias = Parameter(Tensor(each.bias[:, None, None]), "bias", requires_grad=False)
        self.convolve = ops.Conv2D(
            len(each.bias),
            (1, each.weight.shape[-1]),
            pad_mode="pad",
            pad=(0, 0, each.padding, each.padding),
            stride=(1, each.stride),
            dilation=(1, each.dilation),
        )

    def construct(self, outputs: Any) -> Any:
        return self.convolve(outputs[self.source], self.weight) + self.bias


class _Inference(nn.Cell):  # type: ignore[misc]
    def __init__(self, layers: list[Layer]) -> None:
        super().__init__()
        self.layers = nn.CellList([nn.CellList(list(map(_Convolution, layer))) for layer in layers])
        self.stride = layers[0][0].stride

    def construct(self, features: Any, lengths: Any) -> Any:
        inside = ops.arange(features.shape[2]) < ops.reshape(lengths, (-1, 1, 1, 1))
        mask = ops.cast(inside, mindspore.float32)
        hidden = ops.expand_dims(features, 2) * mask
        outputs, mask = [hidden], mask[:, :, :, :: self.stride]
        for layer in self.layers:
            hidden = layer[0](outputs)
            for index in range(1, len(layer)):
                hidden = hidden + layer[index](outputs)
            outputs.append(ops.relu(hidden) * mask)
        log_probs = ops.log_softmax(ops.transpose(ops.squeeze(hidden, 2), (0, 2, 1)), -1)
        return log_probs, (lengths + self.stride - 1) // self.stride


def _without_addresses(model: Any) -> None:
    """MindSpore lists primitives by their addresses, and names the compilation by one and by the time."""
    model.primitives.sort(key=lambda primitive: primitive.name)
    for attribute in model.graph.attribute:
        if attribute.name == "compile_phase":
            attribute.s = b"export.mindir"


def write_mindir(folder: Path, layers: list[Layer], scratch: Path) -> None:
    """model.mindir, or for a model of over 1 GB model_graph.mindir and model_variables/."""
    inputs = open_axes(layers[0][0].weight.shape[1])
    # MindSpore refuses a path with a space or a `=` in it, and writes files that only their owner can read.
    with chdir(scratch):
        mindspore.export(
            _Inference(layers),
            *inputs,
            file_name="model",
            file_format="MINDIR",
            custom_func=_without_addresses,
        )
    for file in (file for written in scratch.glob("model*") for file in files_under(written)):
        copy = folder / file.relative_to(scratch)
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(file, copy)
