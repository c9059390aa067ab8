"""Accuracy, macro-F1 and QQP's F1, beside those of always giving the commonest label."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.pretrained.rows import Example
from corpusmill.core.scoring.scores import Measurement, Predictions, data_signature, ratio
from corpusmill.corpora.text.labels import CLASSIFY
from corpusmill.tasks.classification.examples import texts

# A label may hold the marks that divide a signature.
IN_A_SIGNATURE = str.maketrans({"|": "%7C", ":": "%3A"})


def commonest_label(examples: Iterable[Example]) -> Any:
    return Counter(example["label"] for example in examples).most_common(1)[0][0]


def measure(
    predictions: Predictions, task: str, seq_length: int, majority: Any, macro_f1: bool = False
) -> Iterator[Measurement]:
    """Examples without a label have predictions, but no score. `majority` is None without training data."""
    rows = [row for row in predictions if row["label"] is not None]
    if not rows:
        return
    labels = [row["label"] for row in rows]
    data = data_signature((*texts(row), row["label"]) for row in rows)
    signature = f"task:{task}|length:{seq_length}|{data}"
    yield from _metrics("fine-tuned", task, signature, labels, [row["prediction"] for row in rows], macro_f1)
    always = commonest_label(rows) if majority is None else majority
    signature = f"task:{task}|always:{str(always).translate(IN_A_SIGNATURE)}|{data}"
    yield from _metrics("baseline-majority", task, signature, labels, [always] * len(labels), macro_f1)


def validation(task: str, labels: Sequence[Any], answers: Sequence[Any], chosen_by: str) -> dict[str, float]:
    """A trainer's dev figures. They come from the scorer's own code, so the two agree."""
    return {
        each.metric: float(each.aggregate(each.statistics.sum(axis=0)))
        for each in _metrics("", task, "", labels, answers, chosen_by == "macro_f1")
        if task == CLASSIFY or each.metric in ("accuracy", chosen_by)
    }


def _metrics(
    model: str, task: str, signature: str, labels: Sequence[Any], answers: Sequence[Any], macro_f1: bool
) -> Iterator[Measurement]:
    gold, given = np.array(labels), np.array(answers)
    yield ratio(model, "accuracy", signature, gold == given, np.ones(len(gold)))
    if task == "QQP":
        duplicates = given == 1  # Another system may give no answer.
        yield ratio(model, "f1", signature, 2 * gold * duplicates, gold + duplicates)
    if macro_f1 or task == CLASSIFY:
        yield Measurement(model, "macro_f1", signature, _by_class(gold, given), _mean_f1)


def _by_class(gold: NDArray[Any], given: NDArray[Any]) -> NDArray[np.float64]:
    """Each example's part in the numerator of every class's F1, and then in every denominator."""
    classes, codes = np.unique(np.concatenate([gold, given]), return_inverse=True)
    (right, answered), rows = codes.reshape(2, -1), np.arange(len(gold))
    statistics = np.zeros((len(gold), 2, len(classes)))
    statistics[rows, 0, right] = 2 * (right == answered)
    statistics[rows, 1, right] += 1
    statistics[rows, 1, answered] += 1
    return statistics.reshape(len(gold), -1)


def _mean_f1(sums: NDArray[np.float64]) -> float:
    """As in scikit-learn, over the classes that are among the labels or the answers."""
    parts, wholes = sums.reshape(2, -1)
    return float(100 * np.mean(parts[wholes > 0] / wholes[wholes > 0]))
