"""Scores beside their baselines: the training text's unigrams, and a decision that is always the same."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.scoring.scores import Measurement, Predictions, data_signature, ratio

PAIR_METRICS = {"bert": "next_sentence_accuracy", "albert": "sentence_order_accuracy"}


def measure(
    predictions: Predictions, unigram_counts: Sequence[int], model_type: str
) -> Iterator[Measurement]:
    """Without training text the counts are all 0, and there is no unigram baseline."""
    model_type = predictions[0].get("model_type", model_type)
    words = _words(predictions, unigram_counts, model_type)
    if model_type == "electra":
        yield from _replaced_tokens(predictions)
        yield from (replace(each, metric=f"generator_{each.metric}") for each in words)
    else:
        yield from words
        yield from _pairs(predictions, model_type) if model_type in PAIR_METRICS else ()


def _words(predictions: Predictions, unigram_counts: Sequence[int], name: str) -> Iterator[Measurement]:
    targets = [np.array(row["targets"], dtype=np.int64) for row in predictions]
    smoothed = np.array(unigram_counts) + 1
    surprise = -np.log(smoothed / smoothed.sum())
    words = [len(each) for each in targets]
    data = data_signature(row["targets"] for row in predictions)
    signature = f"unit:masked-piece|log:e|vocab:{len(smoothed)}|{data}"
    systems = {
        name: ([row["losses"] for row in predictions], [row["guesses"] for row in predictions]),
        "baseline-unigram": ([surprise[each] for each in targets], [smoothed.argmax()] * len(targets)),
    }
    if not any(unigram_counts):
        del systems["baseline-unigram"]
    for model, (losses, guesses) in systems.items():
        loss = ratio(model, "loss", signature, [sum(each) for each in losses], words, scale=1)
        right = [np.sum(truth == guess) for truth, guess in zip(targets, guesses, strict=True)]
        yield loss
        yield replace(loss, metric="perplexity", aggregate=lambda sums: math.exp(sums[0] / max(sums[1], 1)))
        yield ratio(model, "accuracy", signature, right, words)


def _columns(predictions: Predictions, *names: str) -> list[NDArray[np.float64]]:
    return [np.array([row[name] for row in predictions], dtype=np.float64) for name in names]


def _labels_signature(predictions: Predictions) -> str:
    return data_signature([row["targets"], row["positives"]] for row in predictions)


def _pairs(predictions: Predictions, name: str) -> Iterator[Measurement]:
    pairs, positives, right = _columns(predictions, "decisions", "positives", "right")
    signature = f"unit:pair|{_labels_signature(predictions)}"
    yield ratio(name, PAIR_METRICS[name], signature, right, pairs)
    commoner = max(positives, pairs - positives, key=np.sum)
    yield ratio("baseline-majority", PAIR_METRICS[name], signature, commoner, pairs)


def _replaced_tokens(predictions: Predictions) -> Iterator[Measurement]:
    """The tokens are those that this model's own generator replaced, so no other model shares the `data:`."""
    tokens, replaced, right, losses = _columns(
        predictions, "decisions", "positives", "right", "decision_loss"
    )
    signature = f"unit:piece|log:e|{_labels_signature(predictions)}"
    yield ratio("electra", "loss", signature, losses, tokens, scale=1)
    yield ratio("electra", "accuracy", signature, right, tokens)
    original = ratio("baseline-original", "accuracy", signature, tokens - replaced, tokens)
    yield replace(original, metric="loss", aggregate=_entropy)
    yield original


def _entropy(sums: NDArray[np.float64]) -> float:
    """The least loss of always answering "original": with just the confidence that these tokens bear out."""
    share = sums[0] / max(sums[1], 1)
    return -sum(chance * math.log(chance) for chance in (share, 1 - share) if chance > 0)
