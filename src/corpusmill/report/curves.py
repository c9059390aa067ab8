"""Learning curves: of a finished trainer from its receipt, and of any other from its progress."""

from dataclasses import dataclass
from typing import Any

from corpusmill.core.training.metrics import METRICS_FILE, read_metrics
from corpusmill.core.training.progress import read_progress
from corpusmill.report.charts import Chart, chart
from corpusmill.report.run import Node, Run


@dataclass(frozen=True)
class Curves:
    step: Node
    done: int
    steps: int
    legs: int
    loss: Chart | None
    dev: list[Chart]
    """The metric that chooses the best model comes first."""

    @property
    def name(self) -> str:
        return self.step.name.removesuffix("/train")


def curves(run: Run) -> list[Curves]:
    found = []
    for step in run.writing("best"):
        with run.reading(run.results.checkpoints(step.name)):
            if each := _curves(run, step):
                found.append(each)
    return found


def _curves(run: Run, step: Node) -> Curves | None:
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
    points = points or legs  # The checkpoints may have been deleted, and the finer curve with them.
    metric = source.get("best_by") or progress.get("metric")
    names = sorted(legs[-1]["dev"] if legs else (), key=lambda name: name != metric)
    dev = [
        chart(
            f"dev {name}", [(leg["step"], leg["dev"][name]) for leg in legs], steps, source.get("best_step")
        )
        for name in names
    ]
    loss = (
        chart("training loss", [(row["step"], row["train_loss"]) for row in points], steps)
        if points
        else None
    )
    done = max((row["step"] for row in (*points, *legs)), default=0)
    return Curves(step, done, steps, len(legs), loss, dev)


def _rows(run: Run, step: Node, source: dict[str, Any]) -> list[dict[str, Any]]:
    return list(read_metrics(run.results.checkpoints(step.name) / source.get("key", "") / METRICS_FILE))
