"""Jasper (Li et al. 2019) in MindSpore."""

from typing import Any

import mindspore
from mindspore import nn, ops

from corpusmill.speech.model.weights import NORM_EPSILON
from corpusmill.speech.settings import Architecture, Block


def _convolution(inputs: int, block: Block, stride: int = 1) -> Any:
    # Conv1d would reshape on the way in and out of every layer.
    convolution = nn.Conv2d(
        inputs,
        block.channels,
        (1, block.kernel),
        stride=(1, stride),
        dilation=(1, block.dilation),
        pad_mode="pad",
        padding=(0, 0, block.padding, block.padding),
        weight_init="zeros",  # The default draws numbers that are never used.
    )
    return nn.SequentialCell(convolution, nn.BatchNorm2d(block.channels, eps=NORM_EPSILON))


class _DenseBlock(nn.Cell):  # type: ignore[misc]
    def __init__(self, earlier: list[int], block: Block, repeats: int) -> None:
        super().__init__()
        widths = [earlier[-1]] + [block.channels] * (repeats - 1)
        self.layers = nn.CellList([_convolution(width, block) for width in widths])
        pointwise = Block(channels=block.channels, kernel=1)
        self.residuals = nn.CellList([_convolution(width, pointwise) for width in earlier])
        self.last = repeats - 1

    def construct(self, earlier: Any, masks: Any) -> Any:
        hidden = earlier[-1]
        for index in range(self.last):
            hidden = ops.relu(self.layers[index](hidden)) * masks[index]
        hidden = self.layers[self.last](hidden)
        for index in range(len(earlier)):
            hidden = hidden + self.residuals[index](earlier[index])
        return ops.relu(hidden) * masks[self.last]


class Jasper(nn.Cell):  # type: ignore[misc]
    """Each mask zeroes the padding, so that an utterance's neighbours in a batch do not change its output."""

    def __init__(self, shape: Architecture, labels: int) -> None:
        super().__init__()
        widths = [shape.prologue.channels, *(block.channels for block in shape.blocks)]
        ends = [widths[-1], *(block.channels for block in shape.epilogue)]
        self.repeats = shape.repeats
        self.prologue = _convolution(shape.mels, shape.prologue, shape.stride)
        self.blocks = nn.CellList(
            [
                _DenseBlock(widths[: index + 1], block, shape.repeats)
                for index, block in enumerate(shape.blocks)
            ]
        )
        self.epilogue = nn.CellList([_convolution(*pair) for pair in zip(ends, shape.epilogue, strict=False)])
        self.output = nn.Conv2d(ends[-1], labels, 1, has_bias=True, pad_mode="valid")

    def construct(self, features: Any, *masks: Any) -> Any:
        """Log-probabilities: frames by batch by labels."""
        outputs = [ops.relu(self.prologue(features)) * masks[0]]
        used = 1
        for block in self.blocks:
            outputs.append(block(outputs, masks[used : used + self.repeats]))
            used += self.repeats
        hidden = outputs[-1]
        for layer in self.epilogue:
            hidden = ops.relu(layer(hidden)) * masks[used]
            used += 1
        return ops.log_softmax(ops.transpose(ops.squeeze(self.output(hidden), 2), (2, 0, 1)), -1)


def use_float16(network: Jasper) -> None:
    """Weights, batch normalisation and the output layer stay in float32."""
    for _, cell in network.cells_and_names():
        if isinstance(cell, nn.Conv2d) and cell is not network.output:
            cell.to_float(mindspore.float16)
        elif isinstance(cell, nn.BatchNorm2d):
            cell.to_float(mindspore.float32)
