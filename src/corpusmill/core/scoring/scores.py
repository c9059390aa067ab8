"""Scores: per-example statistics, their aggregate, a bootstrap interval, and the table that holds them."""

import base64
import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corpusmill.core.io.digests import digest_value
from corpusmill.core.io.files import read_json_lines
from corpusmill.core.scoring.groups import group_in, groups_of
from corpusmill.core.steps.job import Job

RESAMPLES = 1000
RESAMPLING_SEED = 12345
POOLED = "pooled"
# Up to this many examples, many resamplings are alike. Groups of `score_by` are often that small.
FEW_EXAMPLES = 8

Predictions = Sequence[dict[str, Any]]


@dataclass(frozen=True)
class Measurement:
    """One model's statistics for one metric: a row per example, and what turns their sum into the score."""

    model: str
    metric: str
    signature: str
    statistics: NDArray[np.float64]
    aggregate: Callable[[NDArray[np.float64]], float]
    n: int | None = None
    """The score's denominator, where a row is a block of examples."""


Measure = Callable[..., Iterable[Measurement]]
"""It gets the predictions."""


@dataclass(frozen=True)
class Score:
    family: str
    name: str
    model: str
    corpus: str
    split: str
    metric: str
    value: float
    low: float
    high: float
    n: int
    signature: str

    @property
    def key(self) -> str:
        """Tells it from the others in its table."""
        return f"{self.model} {self.corpus} {self.split} {self.metric}"

    @property
    def group(self) -> tuple[str, str] | None:
        """The column and the value that its examples share, if they are not a whole corpus."""
        return group_in(self.corpus)

    @property
    def whole_corpus(self) -> str:
        return self.corpus.partition("[")[0]


def ratio(
    model: str, metric: str, signature: str, parts: ArrayLike, wholes: ArrayLike, scale: float = 100
) -> Measurement:
    """A metric that is one sum over another, such as errors over words."""
    statistics = np.column_stack([parts, wholes]).astype(np.float64)
    return Measurement(model, metric, signature, statistics, lambda sums: scale * sums[0] / max(sums[1], 1))


def data_signature(references: Iterable[Any]) -> str:
    """Names the very examples that were scored, so that scores on different data never look comparable."""
    return f"data:{digest_value(list(references))[:12]}"


def resample(measurement: Measurement) -> NDArray[np.float64]:
    """The score on each resampling of the examples. Every model and run gets the same resamplings."""
    statistics, size = measurement.statistics, len(measurement.statistics)
    draws, places = _distinct_draws(size) if size <= FEW_EXAMPLES else (_draws(size), slice(None))
    return np.array([measurement.aggregate(draw @ statistics) for draw in draws], np.float64)[places]


def _draws(size: int) -> Iterator[NDArray[np.int64]]:
    # The legacy generator's stream is frozen, so intervals do not change with numpy's release.
    random = np.random.RandomState(RESAMPLING_SEED)
    return (np.bincount(random.randint(size, size=size), minlength=size) for _ in range(RESAMPLES))


@cache
def _distinct_draws(size: int) -> tuple[Iterable[NDArray[np.int64]], Any]:
    draws, places = np.unique(list(_draws(size)), axis=0, return_inverse=True)
    return draws, places.ravel()


def estimate(
    measurement: Measurement, resampled: NDArray[np.float64] | None = None
) -> tuple[float, float, float]:
    """The score, and its 95% percentile interval from resampling the examples."""
    low, high = np.percentile(resample(measurement) if resampled is None else resampled, [2.5, 97.5])
    return float(measurement.aggregate(measurement.statistics.sum(axis=0))), float(low), float(high)


def read_resampled(receipt: Mapping[str, Any], score: Score) -> NDArray[np.float64] | None:
    """From the receipt of the step that scored it. A paired test needs nothing else, not even the metric."""
    stored = receipt.get("resampled", {}).get(score.key)
    return np.frombuffer(base64.b64decode(stored), "<f8") if stored else None


def score_predictions(
    job: Job, measure: Measure, pool: bool = False, per_file: Sequence[Mapping[str, Any]] = ()
) -> None:
    """Write a model's scores.tsv from its predictions on each scored corpus."""
    scores = scores_of(job, measure, pool, per_file)
    write_scores(job.output("scores"), scores)
    job.count(scores=len(scores))


def scores_of(
    job: Job, measure: Measure, pool: bool = False, per_file: Sequence[Mapping[str, Any]] = ()
) -> list[Score]:
    """Whole corpora come first, and their resamplings go to the job's report. `score_by`'s groups follow.

    With `pool`, a split's corpora are also scored as one. `per_file` has each file's arguments for `measure`.
    """
    family, name = job.name.split("/")[:2]

    def score(corpus: str, split: str, rows: Predictions, measure: Measure) -> Iterator[Score]:
        for each in measure(rows):
            signature = f"{each.signature}|ci:95|bs:{RESAMPLES}|seed:{RESAMPLING_SEED}"
            resampled = resample(each)
            figures = (*estimate(each, resampled), each.n or len(each.statistics))
            found = Score(family, name, each.model, corpus, split, each.metric, *figures, signature)
            if not found.group:  # No test is paired on those, and they may be thousands.
                stored = base64.b64encode(resampled.astype("<f8").tobytes()).decode()
                job.report.setdefault("resampled", {})[found.key] = stored
            yield found

    scores: list[Score] = []
    of_groups: list[Score] = []
    scored: dict[str, list[Path]] = {}
    files = job.inputs("predictions")
    for (corpus, split), path, more in zip(
        job.setting("splits"), files, per_file or [{}] * len(files), strict=True
    ):
        rows, measuring = list(read_json_lines(path)), partial(measure, **more)
        if own := list(score(corpus, split, rows, measuring)):
            scores += own
            for group, some in groups_of(job, corpus, rows):
                of_groups += score(group, split, some, measuring)
            scored.setdefault(split, []).append(path)
    for split, paths in scored.items():
        if pool and len(paths) > 1:
            scores += score(POOLED, split, [row for path in paths for row in read_json_lines(path)], measure)
    return scores + of_groups


def write_scores(path: Path, scores: Iterable[Score]) -> None:
    path.write_bytes(scores_text(scores).encode())


def scores_text(scores: Iterable[Score]) -> str:
    table = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n")
    table.writerow(column.name for column in fields(Score))
    for score in scores:
        table.writerow(f"{cell:.4f}" if isinstance(cell, float) else cell for cell in astuple(score))
    return text.getvalue()


def read_scores(path: Path) -> list[Score]:
    numbers: Mapping[str, Callable[[str], Any]] = {"value": float, "low": float, "high": float, "n": int}
    with path.open(encoding="utf-8", newline="") as file:
        return [
            Score(**{column: numbers.get(column, str)(cell) for column, cell in row.items()})
            for row in csv.DictReader(file, delimiter="\t")
        ]
