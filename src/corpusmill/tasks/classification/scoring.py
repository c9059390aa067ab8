"""Accuracy and QQP's F1, beside those of always giving the commonest label."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from corpusmill.core.pretrained.rows import Example
from corpusmill.core.scoring.scores import Measurement, Predictions, data_signature, ratio
from corpusmill.tasks.classification.examples import texts


def commonest_label(examples: Iterable[Example]) -> Any:
    return Counter(example["label"] for example in examples).most_common(1)[0][0]


def measure(predictions: Predictions, task: str, seq_length: int, majority: Any) -> Iterator[Measurement]:
    """Examples without a label have predictions, but no score. `majority` is None without training data."""
    rows = [row for row in predictions if row["label"] is not None]
    if not rows:
        return
    labels = [row["label"] for row in rows]
    data = data_signature((*texts(row), row["label"]) for row in rows)
    signature = f"task:{task}|length:{seq_length}|{data}"
    yield from _metrics("fine-tuned", task, signature, labels, [row["prediction"] for row in rows])
    always = commonest_label(rows) if majority is None else majority
    yield from _metrics("baseline-majority", task, f"task:{task}|always:{always}|{data}", labels, [always])


def _metrics(
    model: str, task: str, signature: str, labels: Sequence[Any], answers: Sequence[Any]
) -> Iterator[Measurement]:
    gold, given = np.array(labels), np.array(answers)
    yield ratio(model, "accuracy", signature, gold == given, np.ones(len(gold)))
    if task == "QQP":
        yield ratio(model, "f1", signature, 2 * gold * given, gold + given)
