"""The time and memory of every step, each counted once: under its entry, its experiment, or neither."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from corpusmill.core.steps.step import home_of, is_link
from corpusmill.report.groups import Group, groups, siblings
from corpusmill.report.run import EXPERIMENTS, Node, Run

COMMON = "corpora and common steps"


@dataclass(frozen=True)
class Cost:
    name: str
    group: Group
    note: str


def costs(run: Run) -> dict[str, list[Cost]]:
    """Unlike shards, each corpus has a row of its own. The runs of an experiment share theirs."""
    tables: dict[str, list[Node]] = {
        home: [] for home in (*run.models, *(EXPERIMENTS + name for name in run.experiments), COMMON)
    }
    for step in run.steps.values():
        if experiment := run.names.experiment_of(step.home):
            name = EXPERIMENTS + experiment + step.name.removeprefix(step.home)
            tables[EXPERIMENTS + experiment].append(replace(step, name=name, sources=()))
        else:
            tables.get(step.home, tables[COMMON]).append(step)
    places = {name: place for place, name in enumerate(run.steps)}
    return {
        home: [
            Cost(
                group.name.removeprefix(f"{home}/") if group.name != home else "tables",
                group,
                _note(run, group),
            )
            for group in sorted(groups(steps, _kind), key=lambda each: places[each.steps[0].plan["step"]])
        ]
        for home, steps in tables.items()
        if steps
    }


def _kind(step: Node) -> Hashable:
    return step.name if step.is_corpus else siblings(step)


def _note(run: Run, group: Group) -> str:
    steps = [run.steps[step.plan["step"]] for step in group.steps]
    if is_link(steps[0].plan):
        keepers = filter(None, (run.keeper(step.name) for step in steps))
        return f"links to {run.names.of(keeper.home for keeper in keepers)}"
    return "shared" * any(len({*map(home_of, run.askers(step))}) > 1 for step in steps)
