"""Learning curves: of a finished trainer from its receipt, and of any other from its progress."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from corpusmill.core.scoring.scores import Score
from corpusmill.core.steps.step import home_of
from corpusmill.core.training.metrics import METRICS_FILE, read_metrics
from corpusmill.core.training.progress import read_progress
from corpusmill.report.charts import Chart, Point, chart
from corpusmill.report.run import Node, Run
from corpusmill.report.scores import Model, beam_of

T = TypeVar("T")
MOST_LEGS_LISTED = 100


@dataclass(frozen=True)
class History:
    step: Node
    steps: int
    """That it is to reach."""
    loss: list[Point]
    legs: list[dict[str, Any]]
    metrics: list[str]
    """The one that chooses the best model comes first."""
    best_step: int | None

    @property
    def done(self) -> int:
        return int(max([0, *(step for step, _ in self.loss), *(leg["step"] for leg in self.legs)]))

    @property
    def beam(self) -> str | None:
        """With which it decodes the dev corpus as it trains."""
        return str(self.step.plan["settings"].get("valid_beam_size", "")) or None

    def dev(self, metric: str) -> list[Point]:
        return _finite((leg["step"], leg["dev"][metric]) for leg in self.legs if metric in leg["dev"])


@dataclass(frozen=True)
class Rescored:
    """The best checkpoint's dev score by the trainer, and the other one that it has under Scores."""

    home: str
    trainers: float
    score: Score
    beam: str | None


@dataclass(frozen=True)
class Curves:
    history: History
    names: list[str]
    """Of the model, in each of the entries that share it."""
    loss: Chart | None
    dev: list[Chart]
    rescored: list[Rescored]

    @property
    def homes(self) -> list[str]:
        return list(map(home_of, self.names))

    @property
    def listed(self) -> list[dict[str, Any]]:
        legs, best = self.history.legs, self.history.best_step
        steps = {best, *(leg["step"] for leg in some(legs, MOST_LEGS_LISTED))}
        return [leg for leg in legs if leg["step"] in steps]


def curves(run: Run, models: Sequence[Model]) -> list[Curves]:
    """Once for each trainer of the config's own entries."""
    trainers: dict[str, list[str]] = {}
    for name, step in (each for home in run.models for each in run.work_of(home).items()):
        if "best" in step.plan["outputs"]:
            trainers.setdefault(step.name, []).append(name.removesuffix("/train"))
    found = []
    for trainer, names in trainers.items():
        if each := history(run, run.steps[trainer]):
            loss = chart("training loss", each.loss, each.steps) if each.loss else None
            points = {metric: points for metric in each.metrics if (points := each.dev(metric))}
            dev = [chart(f"dev {metric}", points[metric], each.steps, each.best_step) for metric in points]
            found.append(Curves(each, names, loss, dev, _rescored(each, names, models)))
    return found


def history(run: Run, step: Node) -> History | None:
    with run.reading(run.results.checkpoints(step.name)):
        return _history(run, step)
    return None


def some(items: Sequence[T], most: int) -> list[T]:
    """Evenly spaced, and ending with the last."""
    return list(items[:: -(math.ceil(len(items) / most) or 1)])[::-1]


def _history(run: Run, step: Node) -> History | None:
    progress = read_progress(run.results, step.name) or {}
    if step.receipt and "legs" in step.receipt and step.state != "running":
        legs = [
            {"step": leg["step"], "train_loss": leg["loss"], "dev": leg["metrics"]}
            for leg in step.receipt["legs"]
        ]
        source, steps = step.receipt, legs[-1]["step"]
        points = [row for row in _rows(run, step, source) if "learning_rate" in row and row["step"] <= steps]
    elif progress.get("settings") == run.lineage.plans.get(step.name, step.plan)["settings"]:
        source, steps, rows = progress, progress["steps"], _rows(run, step, progress)
        legs, points = ([row for row in rows if key in row] for key in ("dev", "learning_rate"))
    else:
        return None
    # The checkpoints may have been deleted, and the finer curve with them.
    loss = _finite((row["step"], row["train_loss"]) for row in points or legs)
    metric = source.get("best_by") or progress.get("metric")
    metrics = sorted(legs[-1]["dev"] if legs else (), key=lambda name: name != metric)
    return History(step, steps, loss, legs, metrics, source.get("best_step"))


def _rows(run: Run, step: Node, source: dict[str, Any]) -> list[dict[str, Any]]:
    return list(read_metrics(run.results.checkpoints(step.name) / source.get("key", "") / METRICS_FILE))


def _finite(points: Iterable[Point]) -> list[Point]:
    return [(step, value) for step, value in points if math.isfinite(value)]


def _rescored(trained: History, names: Sequence[str], models: Sequence[Model]) -> list[Rescored]:
    if trained.step.state != "done" or not trained.metrics:
        return []
    metric, found = trained.metrics[0], []
    value = dict(trained.dev(metric)).get(trained.best_step or 0)
    for model in (model for model in models if model.is_current):
        for own in (name[len(model.home) + 1 :] for name in names if home_of(name) == model.home):
            scores = (row.score for row in model.rows if own in ("", row.score.model))
            wanted = "dev", metric.removesuffix("-detok")
            score = next((each for each in scores if (each.split, each.metric) == wanted), None)
            if score and value is not None and abs(score.value - value) >= 0.005:
                found.append(Rescored(model.home, value, score, beam_of(score)))
    return found
