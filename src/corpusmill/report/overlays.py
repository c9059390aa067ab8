"""The curves of an experiment's variants on shared axes: of each run that is chosen, its last trainer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from corpusmill.report.charts import Overlay, Point, Series, overlay
from corpusmill.report.curves import History, history, some
from corpusmill.report.run import Run
from corpusmill.workflow.experiments.summary import Summary

UPDATES_LISTED = 8


@dataclass(frozen=True)
class Plot:
    chart: Overlay
    updates: list[float]
    values: list[tuple[str, list[float | None]]]
    """Each run's at those updates."""


@dataclass(frozen=True)
class Overlays:
    plots: list[Plot]
    beams: list[str]
    """With which the trainers decode the dev corpus."""


def overlays(run: Run, summary: Summary) -> Overlays:
    trained: dict[str, dict[str, History | None]] = {}
    for variant in summary.variants:
        # Until dev has chosen a point of the grid, the first stands for the variant.
        runs = variant.chosen or [each for each in variant.runs if each.grid == variant.runs[0].grid]
        steps = {each.entry: run.steps.get(each.trainers[-1]) for each in runs if each.trainers}
        trained[variant.name] = {entry: history(run, step) if step else None for entry, step in steps.items()}
    every = [each for own in trained.values() for each in own.values() if each]
    last = max((each.steps for each in every), default=0)

    def plot(title: str, points: Callable[[History], Sequence[Point]]) -> Plot | None:
        curves = {
            entry: points(each) if each else [] for own in trained.values() for entry, each in own.items()
        }
        series = [
            Series(
                name,
                [curves[entry] for entry in own],
                all(each and each.step.state == "done" for each in own.values()),
            )
            for name, own in trained.items()
        ]
        if not (chart := overlay(title, series, last)):
            return None
        ends = {leg["step"] for each in every for leg in each.legs}
        updates = some(
            sorted(ends or {step for curve in curves.values() for step, _ in curve}), UPDATES_LISTED
        )
        values = [
            (run.names.within_experiment(entry), list(map(dict(curve).get, updates)))
            for entry, curve in curves.items()
            if dict(curve).keys() & updates
        ]
        return Plot(chart, updates, values)

    metric = next((each.metrics[0] for each in every if each.metrics), "")
    plots = (
        plot("training loss", lambda each: each.loss),
        plot(f"dev {metric}", lambda each: each.dev(metric)),
    )
    return Overlays([each for each in plots if each], sorted({each.beam for each in every if each.beam}))
