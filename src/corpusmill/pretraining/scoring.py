"""Masked-word scores, beside those of the training text's unigram distribution."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from corpusmill.core.scores import Measurement, Predictions, data_signature, ratio


def measure(predictions: Predictions, unigram_counts: Sequence[int]) -> Iterator[Measurement]:
    targets = [np.array(row["targets"]) for row in predictions]
    smoothed = np.array(unigram_counts) + 1
    surprise = -np.log(smoothed / smoothed.sum())
    words = [len(each) for each in targets]
    data = data_signature(row["targets"] for row in predictions)
    signature = f"unit:masked-piece|log:e|vocab:{len(smoothed)}|{data}"
    systems = {
        "bert": ([row["losses"] for row in predictions], [row["guesses"] for row in predictions]),
        "baseline-unigram": ([surprise[each] for each in targets], [smoothed.argmax()] * len(targets)),
    }
    for model, (losses, guesses) in systems.items():
        loss = ratio(model, "loss", signature, [sum(each) for each in losses], words, scale=1)
        right = [np.sum(truth == guess) for truth, guess in zip(targets, guesses, strict=True)]
        yield loss
        yield replace(loss, metric="perplexity", aggregate=lambda sums: math.exp(sums[0] / sums[1]))
        yield ratio(model, "accuracy", signature, right, words)
