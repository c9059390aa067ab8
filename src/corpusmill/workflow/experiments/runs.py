"""An experiment's runs with their scores, and the point of the grid that dev chooses for each variant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.errors import UserError
from corpusmill.core.provenance.receipts import read_receipt
from corpusmill.core.scoring.comparing import final_scores, lower_is_better, yardstick
from corpusmill.core.scoring.scores import POOLED, Score, read_resampled, read_scores
from corpusmill.core.steps.step import Results


class Column(NamedTuple):
    corpus: str
    split: str
    metric: str


class Scored(NamedTuple):
    score: Score
    resampled: NDArray[np.float64]


@dataclass(frozen=True)
class Run:
    variant: str
    entry: str
    seed: int | None
    grid: Mapping[str, str]
    trainers: Sequence[str]
    chosen_by: str | None
    """The entry's `best_model_metric`, if it has one."""
    scores: Mapping[Column, Scored] | None
    """None if the run is missing."""
    chosen: bool = False


def read_runs(settings: Mapping[str, Any], results: Results, tables: Sequence[str]) -> list[Run]:
    """`settings` are those of the experiment's step, and `tables` the scores.tsv of the finished runs."""
    found = {table.removesuffix("/scores.tsv"): table for table in tables}
    scored = {entry: _read(results, entry, table) for entry, table in found.items()}
    return [Run(**run, scores=scored.get(run["entry"])) for run in settings["runs"]]


def _read(results: Results, entry: str, table: str) -> dict[Column, Scored]:
    path, scored = results.receipt(f"{entry}/score"), {}
    receipt = read_receipt(path) or {}
    for score in final_scores(read_scores(results.root / table)):
        if (resampled := read_resampled(receipt, score)) is None:
            raise UserError(f"{path} is damaged, or is not that of {table}. Run again to make it anew.")
        scored[Column(score.corpus, score.split, score.metric)] = Scored(score, resampled)
    return scored


def choose(runs: Sequence[Run]) -> tuple[list[Run], str | None]:
    """One variant's runs with those of its best point marked, and the metric that chose, if any did.

    A point of which a run is missing is never chosen: its other seeds would flatter it.
    """
    points: dict[tuple[str, ...], list[Run]] = {}
    for run in runs:
        points.setdefault(tuple(run.grid.values()), []).append(run)
    if len(points) == 1:
        return [replace(run, chosen=True) for run in runs], None
    whole = [point for point in points.values() if all(run.scores is not None for run in point)]
    if not (columns := _deciding([run for point in whole for run in point])):
        return list(runs), None
    sign = -1 if lower_is_better(columns[0].metric) else 1

    def merit(point: list[Run]) -> float:
        return sign * fmean((run.scores or {})[each].score.value for run in point for each in columns)

    best = max(whole, key=merit)[0].grid
    return [replace(run, chosen=run.grid == best) for run in runs], columns[0].metric


def _deciding(runs: Sequence[Run]) -> list[Column]:
    """One metric on every dev corpus, or on their pool. All the runs must have it by the same yardstick."""
    scored = [run.scores or {} for run in runs]
    columns = [
        column
        for column in (scored[0] if scored else ())
        if column.split == "dev"
        and len({yardstick(each[column].score) if column in each else None for each in scored}) == 1
    ]
    if not columns:
        return []
    metrics, wanted = [column.metric for column in columns], (runs[0].chosen_by or "").removesuffix("-detok")
    columns = [column for column in columns if column.metric == (wanted if wanted in metrics else metrics[0])]
    return [column for column in columns if column.corpus == POOLED] or columns
