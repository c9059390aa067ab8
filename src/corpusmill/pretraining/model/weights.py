"""A model's weights as arrays, under transformers' names and shapes, and their values before training."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.training.randomness import generator
from corpusmill.pretraining.model.shapes import Shape
from corpusmill.pretraining.settings import Architecture

INITIALIZER_RANGE = 0.02

Weights = dict[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Model:
    shapes: tuple[Shape, ...]
    """The model's own and, for ELECTRA, its generator's."""
    weights: Weights


def new_model(settings: Architecture, vocab_size: int, seed: int, local: bool = False) -> Model:
    given = settings.given_shape()
    shapes = [Shape(settings.model_type, vocab_size, **{"embedding_size": given["hidden_size"]} | given)]
    if settings.generator_size:
        shapes.append(shapes[0].generator(settings.generator_size))
    weights: Weights = {}
    for shape in shapes:
        fresh = initial_weights(shape.sizes(), seed)
        weights |= _attending_locally(fresh, shape) if local else fresh
    return Model(tuple(shapes), weights)


def initial_weights(sizes: Mapping[str, tuple[int, ...]], seed: int) -> Weights:
    def initial(name: str, size: tuple[int, ...]) -> NDArray[np.float64]:
        if len(size) == 2:
            return generator(seed, name.removesuffix(".weight")).normal(0, INITIALIZER_RANGE, size)
        return np.ones(size) if name.endswith(".weight") else np.zeros(size)

    return {name: initial(name, size).astype(np.float32) for name, size in sizes.items()}


def _attending_locally(weights: Weights, shape: Shape) -> Weights:
    """Like embeddings for nearby positions, and keys equal to queries: a word attends to its neighbours.

    From noise, a small model stays at a bag of words for thousands of updates before it finds word order.
    """
    width = shape.embedding_size
    angles = np.arange(shape.max_position_embeddings)[:, None] / 100 ** (np.arange(0, width, 2) / width)
    changed = {shape.positions: 0.07 * np.concatenate([np.sin(angles), np.cos(angles)], axis=1)[:, :width]}
    if shape.projection:  # No norm follows it, so it must keep the scale.
        name = f"{shape.projection}.weight"
        changed[name] = weights[name] / INITIALIZER_RANGE / width**0.5
    for layer in shape.layers:
        query = weights[f"{layer.query}.weight"] / INITIALIZER_RANGE * 0.9 / shape.hidden_size**0.5
        changed[f"{layer.query}.weight"] = changed[f"{layer.key}.weight"] = query
    return weights | {name: weight.astype(np.float32) for name, weight in changed.items()}
