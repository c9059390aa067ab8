"""Accuracy, beside that of always giving the commonest training label."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.files import read_json_lines
from corpusmill.core.scores import Measurement, Predictions, data_signature, ratio


def commonest_label(train: Path) -> str:
    return str(Counter(row["label"] for row in read_json_lines(train)).most_common(1)[0][0])


def measure(predictions: Predictions, majority: str, seq_length: int) -> Iterator[Measurement]:
    """Examples without a label have predictions, but no score."""
    rows = [row for row in predictions if row["label"] is not None]
    if not rows:
        return
    data = data_signature((row["text_a"], row["text_b"], row["label"]) for row in rows)
    ones = [1] * len(rows)
    right = [row["prediction"] == row["label"] for row in rows]
    yield ratio("fine-tuned", "accuracy", f"task:MNLI|length:{seq_length}|{data}", right, ones)
    yield ratio(
        "baseline-majority", "accuracy", f"task:MNLI|{data}", [row["label"] == majority for row in rows], ones
    )
