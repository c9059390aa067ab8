"""The difference between two variants, with the luck of seeds and of examples in its interval and p-value."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import stdtrit

LEVEL = 0.05
SMALLEST_P = 1e-9


class Seeds(NamedTuple):
    """One variant's scores."""

    values: NDArray[np.float64]
    """One for each seed."""
    resampled: NDArray[np.float64]
    """For each seed, its score on each resampling of the examples. All runs have the same resamplings."""


class Difference(NamedTuple):
    delta: float
    low: float
    high: float
    p: float


def difference(variant: Seeds, baseline: Seeds, examples: int, same_models: bool = False) -> Difference:
    """The variant's mean less the baseline's. With `same_models`, each seed's two scores are of one model.

    A few seeds tell their variance only roughly, and many examples tell theirs well. So each part has its own
    quantile of Student's t (Banerjee's rule), and that of the seeds has Welch's degrees of freedom.
    """
    delta = float(variant.values.mean() - baseline.values.mean())
    paired = float(np.var(variant.resampled.mean(axis=0) - baseline.resampled.mean(axis=0), ddof=1))
    sides = (
        [Seeds(variant.values - baseline.values, variant.resampled - baseline.resampled)]
        if same_models
        else [variant, baseline]
    )
    sides = [side for side in sides if len(side.values) > 1]
    parts = [float(side.values.var(ddof=1)) / len(side.values) for side in sides]
    of_seeds = sum(parts)
    spread = sum(part**2 / (len(side.values) - 1) for part, side in zip(parts, sides, strict=True))
    freedom = of_seeds**2 / spread if spread else 1
    # Seeds also differ by which examples each gets right, and that is in both variances.
    of_examples = max(paired - sum(map(_in_both, sides)), 0)

    def reach(level: float) -> float:
        """Half the interval. Seeds that happen to agree never make it narrower than the examples do."""
        by_seeds, by_examples = stdtrit([freedom, max(examples - 1, 1)], level / 2) ** 2
        return math.sqrt(max(by_seeds * of_seeds + by_examples * of_examples, by_examples * paired))

    if abs(delta) <= reach(1 - SMALLEST_P):
        p = 1.0
    elif abs(delta) >= reach(SMALLEST_P):
        p = SMALLEST_P
    else:
        ends = math.log(SMALLEST_P), math.log(1 - SMALLEST_P)
        p = math.exp(brentq(lambda log: reach(math.exp(log)) - abs(delta), *ends))
    return Difference(delta, delta - reach(LEVEL), delta + reach(LEVEL), p)


def _in_both(side: Seeds) -> float:
    moved = side.resampled - side.resampled.mean(axis=1, keepdims=True)
    return float(moved.var(axis=0, ddof=1).mean()) / len(moved)


def holm(p_values: Sequence[float], comparisons: int) -> list[float]:
    """Corrected for `comparisons`, of which some may have given no p-value."""
    corrected, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        corrected[index] = highest = max(highest, min((comparisons - rank) * p_values[index], 1))
    return corrected
