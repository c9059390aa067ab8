"""The worst rows of each file of predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpusmill.report.masked import Sentences
from corpusmill.report.predictions import Sample, faults, is_masked, rows_at, sample
from corpusmill.report.run import Node, Run

ROWS_SHOWN = 4
RIGHT_ROWS_SHOWN = 2


@dataclass(frozen=True)
class Samples:
    step: Node
    corpus: str
    judged: int
    wrong: int | None
    """None where rows are not simply right or wrong."""
    rows: list[Sample]

    @property
    def model(self) -> str:
        return str(self.step.plan["outputs"]["predictions"]).rpartition("/predictions/")[0] or self.step.name


def samples(run: Run) -> list[Samples]:
    found = []
    for step in (step for home in run.models for step in run.of_model(home)):
        if step.receipt and "predictions" in step.plan["outputs"]:
            with run.reading(path := run.path(step, "predictions")):
                each = faults(path)
                if rows := shown(run, step, greatest(each, ROWS_SHOWN) or range(1, RIGHT_ROWS_SHOWN + 1)):
                    wrong = int(np.sum(each > 0)) if rows[0].is_wrong is not None else None
                    found.append(Samples(step, path.stem, int(np.sum(~np.isnan(each))), wrong, rows))
    return found


def greatest(values: NDArray[np.float64], count: int) -> list[int]:
    """The numbers of the rows with the greatest values above zero. Equal ones are taken from all over."""
    order = np.argsort(-values, kind="stable")[: min(count, int(np.sum(values > 0)))]
    if not len(order):
        return []
    above = order[values[order] > values[order[-1]]].tolist()
    tied, room = np.flatnonzero(values == values[order[-1]]), len(order) - len(above)
    return [int(row) + 1 for row in (*above, *(tied[at * len(tied) // room] for at in range(room)))]


def shown(run: Run, step: Node, numbers: Sequence[int]) -> list[Sample]:
    """These rows of a step's predictions, in this order."""
    rows = rows_at(run.path(step, "predictions"), numbers)
    needs_sentences = any(map(is_masked, rows.values()))
    sentences = Sentences(run, run.keeper(step.name) or step, rows) if needs_sentences else None
    return [sample(number, rows[number], sentences) for number in numbers if number in rows]
