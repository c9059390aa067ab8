"""A leg's dev metrics, from sums that the workers can add up."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.errors import UserError
from corpusmill.pretraining.choosing import Choosing

# Beyond it, a perplexity is no number.
MAX_EXPONENT = 700


def totals(predictions: Iterable[dict[str, Any]]) -> NDArray[np.float64]:
    """For masked words and for decisions: their losses, how many were right, and how many there were."""
    sums = np.zeros((2, 3))
    for row in predictions:
        right = sum(target == guess for target, guess in zip(row["targets"], row["guesses"], strict=True))
        sums[0] += sum(row["losses"]), right, len(row["losses"])
        sums[1] += row["decision_loss"], row["right"], row["decisions"]
    return sums


def dev_metrics(
    sums: NDArray[np.float64], choosing: Choosing, discriminator_weight: float | None
) -> dict[str, float]:
    """The losses, and the metric that chooses the best model."""
    (loss, right), (decision_loss, decided_right) = (sums[:, :2] / np.maximum(sums[:, 2:], 1)).tolist()
    found = {"loss": loss, "perplexity": math.exp(min(loss, MAX_EXPONENT)), "accuracy": 100 * right}
    if discriminator_weight:
        found = {"loss": decision_loss} | {f"generator_{name}": value for name, value in found.items()}
        found |= {"joint_loss": loss + discriminator_weight * decision_loss, "accuracy": 100 * decided_right}
    elif sums[1, 2]:
        found |= dict.fromkeys(("next_sentence_accuracy", "sentence_order_accuracy"), 100 * decided_right)
    if choosing.chosen_by not in found:
        raise UserError(f"This model has no {choosing.chosen_by}. Choose another `best_model_metric`.")
    return {
        name: value for name, value in found.items() if name.endswith("loss") or name == choosing.chosen_by
    }
