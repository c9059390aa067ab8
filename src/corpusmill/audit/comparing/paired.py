"""The difference between two runs' scores, and a paired bootstrap test of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.provenance.receipts import Receipt
from corpusmill.core.scoring.scores import Score, read_resampled
from corpusmill.core.steps.step import Plan

Table = tuple[list[Score], Receipt | None]
"""With the receipt of the step that scored it; None if the table no longer matches that."""


@dataclass(frozen=True)
class ScoreDifference:
    entry: str
    model: str
    corpus: str
    split: str
    metric: str
    a: float | None
    b: float | None
    tolerance: float | None
    """Half the width of A's interval."""
    difference: float | None = None
    """B less A. None where the two cannot be compared."""
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    refused: str | None = None
    """Why there is no test."""


def scores_table(plan: Plan) -> str | None:
    return next((path for path in plan["outputs"].values() if path.endswith("scores.tsv")), None)


def half_width(score: Score) -> float:
    """No resampling moves a percentage of all or none, so the rule of three gives its interval."""
    is_extreme = score.low == score.high and score.value in (0, 100)
    return round((100 * min(3 / score.n, 1) if is_extreme else score.high - score.low) / 2, 4)


def paired_test(
    a: NDArray[np.float64], b: NDArray[np.float64], observed: float
) -> tuple[float, float, float]:
    """The 95% interval of B less A, and its two-sided p-value, from their scores on the same resamplings."""
    differences = b - a
    low, high = np.percentile(differences, [2.5, 97.5])
    # Centred on zero, they are what two equally good models would give.
    as_large = np.count_nonzero(np.abs(differences - differences.mean()) >= abs(observed) - 1e-9)
    return float(low), float(high), (int(as_large) + 1) / (len(differences) + 1)


def compare_scores(a: Table, b: Table) -> Iterator[ScoreDifference]:
    """Those rows that are not the same in both. `score_by`'s groups count only if no others differ."""
    wholes = [[each for each in table if not each.group] for table, _ in (a, b)]
    tables = wholes if wholes[0] != wholes[1] else [a[0], b[0]]
    ours, theirs = ({(each.family, each.name, each.key): each for each in table} for table in tables)
    for key in {**ours, **theirs}:
        one, other = ours.get(key), theirs.get(key)
        if one == other:
            continue
        row = one or other
        assert row is not None
        names = f"{row.family}/{row.name}", row.model, row.corpus, row.split, row.metric
        tolerance = half_width(one) if one else None
        found = ScoreDifference(*names, one.value if one else None, other.value if other else None, tolerance)
        if one is None or other is None:
            yield replace(found, refused=f"only {'A' if one else 'B'} has it")
        elif one.signature != other.signature or one.n != other.n:
            yield replace(found, refused=f"the signatures differ ({_signatures(one, other)})")
        else:
            yield _tested(replace(found, difference=round(other.value - one.value, 4)), one, a[1], b[1])


def _tested(found: ScoreDifference, score: Score, a: Receipt | None, b: Receipt | None) -> ScoreDifference:
    if a is None or b is None:
        return replace(found, refused="the table no longer matches its receipt")
    one, other = read_resampled(a, score), read_resampled(b, score)
    if one is None or other is None:
        return replace(found, refused="this step's receipt has no resamplings")
    assert found.difference is not None
    low, high, p_value = paired_test(one, other, found.difference)
    return replace(found, low=round(low, 4), high=round(high, 4), p_value=round(p_value, 4))


def _signatures(one: Score, other: Score) -> str:
    ours, theirs = ([*each.signature.split("|"), f"n:{each.n}"] for each in (one, other))
    sides = ([part for part in own if part not in its] for own, its in ((ours, theirs), (theirs, ours)))
    return " -> ".join("|".join(parts) or "none" for parts in sides)
