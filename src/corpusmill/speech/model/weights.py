"""A Jasper's weights as both backends exchange them: float32 arrays, by their names in model.safetensors."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.training.randomness import generator
from corpusmill.speech.model.folders import Description

NORM_EPSILON = 1e-3

Weights = Mapping[str, NDArray[np.float32]]


def is_statistic(name: str) -> bool:
    """Batch normalisation's running mean and variance, which no gradient moves."""
    return name.endswith(("moving_mean", "moving_variance"))


def initial_weights(described: Description, seed: int) -> Weights:
    """Glorot kernels and zero biases, from the seed alone."""
    shapes = described.weight_shapes()
    weights = {
        name: np.full(shape, name.endswith(("gamma", "variance")), np.float32)
        for name, shape in shapes.items()
        if len(shape) == 1
    }
    for index, name in enumerate(name for name in shapes if not is_statistic(name)):
        if name not in weights:
            outputs, inputs, _, kernel = shapes[name]
            bound = (6 / ((inputs + outputs) * kernel)) ** 0.5
            drawn = generator(seed, "weights", index).uniform(-bound, bound, shapes[name])
            weights[name] = drawn.astype(np.float32)
    return weights
