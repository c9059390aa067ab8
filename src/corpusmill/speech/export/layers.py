"""A published Jasper as plain convolutions, with batch normalisation folded in: what both exports hold."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from corpusmill.speech.model.folders import WEIGHTS
from corpusmill.speech.model.weights import NORM_EPSILON
from corpusmill.speech.settings import Architecture


@dataclass(frozen=True)
class Convolution:
    source: int
    """The layer that it reads, counted from 1. The features are 0."""
    weight: NDArray[np.float32]
    """Outputs by inputs by kernel."""
    bias: NDArray[np.float32]
    dilation: int = 1
    stride: int = 1

    @property
    def padding(self) -> int:
        return self.dilation * (int(self.weight.shape[-1]) // 2)


Layer = list[Convolution]
"""Their sum goes through a ReLU, or in the last layer through a log-softmax."""


def read_layers(best: Path, shape: Architecture) -> list[Layer]:
    stored = load_file(best / WEIGHTS)

    def kernels(name: str) -> NDArray[np.float32]:
        weight: NDArray[np.float32] = stored.pop(name)
        return weight.reshape(*weight.shape[:2], -1)

    def folded(name: str, source: int, dilation: int = 1, stride: int = 1) -> Convolution:
        gamma, beta, mean, variance = (
            stored.pop(f"{name}.1.{part}").astype(np.float64)
            for part in ("gamma", "beta", "moving_mean", "moving_variance")
        )
        scale = gamma / np.sqrt(variance + NORM_EPSILON)
        weight, bias = kernels(f"{name}.0.weight") * scale[:, None, None], beta - mean * scale
        return Convolution(source, weight.astype(np.float32), bias.astype(np.float32), dilation, stride)

    layers = [[folded("prologue", 0, shape.prologue.dilation, shape.stride)]]
    earlier: list[int] = []
    for index, block in enumerate(shape.blocks):
        earlier.append(len(layers))
        for repeat in range(shape.repeats):
            layers.append([folded(f"blocks.{index}.layers.{repeat}", len(layers), block.dilation)])
        layers[-1] += (folded(f"blocks.{index}.residuals.{at}", source) for at, source in enumerate(earlier))
    for index, block in enumerate(shape.epilogue):
        layers.append([folded(f"epilogue.{index}", len(layers), block.dilation)])
    layers.append([Convolution(len(layers), kernels("output.weight"), stored.pop("output.bias"))])
    assert not stored, f"The export would leave out {sorted(stored)}."
    return layers
