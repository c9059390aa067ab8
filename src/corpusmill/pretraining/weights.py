"""BERT's weights before training, under transformers' names and shapes."""

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.randomness import generator
from corpusmill.pretraining.settings import Architecture

INITIALIZER_RANGE = 0.02

Weights = dict[str, NDArray[np.float32]]


def initial_weights(shape: Architecture, vocab_size: int, seed: int) -> Weights:
    hidden, weights = shape.hidden_size, {}

    def matrix(name: str, rows: int, columns: int) -> None:
        weights[f"{name}.weight"] = generator(seed, name).normal(0, INITIALIZER_RANGE, (rows, columns))

    def dense(name: str, inputs: int, outputs: int) -> None:
        matrix(name, outputs, inputs)
        weights[f"{name}.bias"] = np.zeros(outputs)

    def norm(name: str) -> None:
        weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"] = (
            np.ones(hidden),
            np.zeros(hidden),
        )

    matrix("bert.embeddings.word_embeddings", vocab_size, hidden)
    matrix("bert.embeddings.position_embeddings", shape.max_position_embeddings, hidden)
    matrix("bert.embeddings.token_type_embeddings", 2, hidden)
    norm("bert.embeddings")
    for layer in (f"bert.encoder.layer.{index}" for index in range(shape.num_hidden_layers)):
        for projection in ("self.query", "self.key", "self.value", "output.dense"):
            dense(f"{layer}.attention.{projection}", hidden, hidden)
        norm(f"{layer}.attention.output")
        dense(f"{layer}.intermediate.dense", hidden, shape.intermediate_size)
        dense(f"{layer}.output.dense", shape.intermediate_size, hidden)
        norm(f"{layer}.output")
    dense("bert.pooler.dense", hidden, hidden)
    dense("cls.predictions.transform.dense", hidden, hidden)
    norm("cls.predictions.transform")
    weights["cls.predictions.bias"] = np.zeros(vocab_size)
    dense("cls.seq_relationship", hidden, 2)
    return {name: weight.astype(np.float32) for name, weight in weights.items()}


def attending_locally(weights: Weights, shape: Architecture) -> Weights:
    """Like embeddings for nearby positions, and keys equal to queries: a word attends to its neighbours.

    From noise, a small model stays at a bag of words for thousands of updates before it finds word order.
    """
    hidden = shape.hidden_size
    angles = np.arange(shape.max_position_embeddings)[:, None] / 100 ** (np.arange(0, hidden, 2) / hidden)
    waves = np.concatenate([np.sin(angles), np.cos(angles)], axis=1)[:, :hidden]
    changed = {"bert.embeddings.position_embeddings.weight": 0.07 * waves}
    for name, query in weights.items():
        if name.endswith(".query.weight"):
            changed[name] = changed[name.replace("query", "key")] = (
                query / INITIALIZER_RANGE * 0.9 / hidden**0.5
            )
    return weights | {name: weight.astype(np.float32) for name, weight in changed.items()}
