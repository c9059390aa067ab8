"""Jasper (Li et al. 2019) in PyTorch, layer for layer and name for name as in MindSpore."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from corpusmill.speech.model.folders import Description
from corpusmill.speech.model.weights import NORM_EPSILON
from corpusmill.speech.settings import Block

NORM_PARTS = {
    "gamma": "weight",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}


def _convolution(inputs: int, block: Block, stride: int = 1) -> Any:
    # Only in two dimensions can the channels lie last, as tensor cores and oneDNN want them.
    convolution = nn.Conv2d(
        inputs,
        block.channels,
        (1, block.kernel),
        (1, stride),
        (0, block.padding),
        (1, block.dilation),
        bias=False,
    )
    return nn.Sequential(convolution, nn.BatchNorm2d(block.channels, eps=NORM_EPSILON))


class _DenseBlock(nn.Module):  # type: ignore[misc]
    def __init__(self, earlier: list[int], block: Block, repeats: int) -> None:
        super().__init__()
        widths = [earlier[-1]] + [block.channels] * (repeats - 1)
        self.layers = nn.ModuleList(_convolution(width, block) for width in widths)
        pointwise = Block(channels=block.channels, kernel=1)
        self.residuals = nn.ModuleList(_convolution(width, pointwise) for width in earlier)

    def forward(self, earlier: list[Any], masks: Iterator[Any]) -> Any:
        *layers, last = self.layers
        hidden = earlier[-1]
        for layer in layers:
            hidden = layer(hidden).relu_() * next(masks)
        hidden = last(hidden)
        for residual, source in zip(self.residuals, earlier, strict=True):
            hidden = hidden + residual(source)
        return hidden.relu_() * next(masks)


class Jasper(nn.Module):  # type: ignore[misc]
    """Each mask zeroes the padding, so that an utterance's neighbours in a batch do not change its output."""

    def __init__(self, described: Description, device: Any) -> None:
        super().__init__()
        shape, self._device = described.shape, device
        widths = [shape.prologue.channels, *(block.channels for block in shape.blocks)]
        ends = [widths[-1], *(block.channels for block in shape.epilogue)]
        with device:
            self.prologue = _convolution(shape.mels, shape.prologue, shape.stride)
            self.blocks = nn.ModuleList(
                _DenseBlock(widths[: index + 1], block, shape.repeats)
                for index, block in enumerate(shape.blocks)
            )
            self.epilogue = nn.ModuleList(map(_convolution, ends, shape.epilogue))
            self.output = nn.Conv2d(ends[-1], len(described.labels), 1)
        self.to(memory_format=torch.channels_last)
        own = self.state_dict(keep_vars=True)
        self.weights = {name: own[_own_name(name)] for name in described.weight_shapes()}
        """By their names in model.safetensors."""

    def forward(self, features: Any, masks: Iterator[Any]) -> Any:
        """Log-probabilities: frames by batch by labels."""
        features = features.contiguous(memory_format=torch.channels_last)
        outputs = [self.prologue(features).relu_() * next(masks)]
        for block in self.blocks:
            outputs.append(block(outputs, masks))
        hidden = outputs[-1]
        for layer in self.epilogue:
            hidden = layer(hidden).relu_() * next(masks)
        with torch.autocast(self._device.type, enabled=False):
            return self.output(hidden.float()).squeeze(2).permute(2, 0, 1).log_softmax(-1)

    def log_probs(self, features: NDArray[np.float32], mask: NDArray[np.float32]) -> NDArray[np.float32]:
        """As `forward`, with no dropout and no gradient."""
        with torch.inference_mode():
            inputs, padding = (torch.tensor(each, device=self._device) for each in (features, mask))
            log_probs: NDArray[np.float32] = self(inputs, repeat(padding)).cpu().numpy()
        return log_probs


def _own_name(name: str) -> str:
    layer, _, part = name.rpartition(".")
    return f"{layer}.{NORM_PARTS.get(part, part)}"
