"""A lineage graph for each model: its own steps, back to the corpora and the models that it starts from."""

import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass, replace

from corpusmill.core.steps.step import home_of, is_link
from corpusmill.report.groups import Group, groups, siblings
from corpusmill.report.layout import Drawing, draw
from corpusmill.report.run import Node, Run

# Of the monospaced font in style.css.
CHARACTER_WIDTH, LINE_HEIGHT = 6.65, 13
PADDING_X, PADDING_Y = 14, 9
LONGEST_LABEL = 22
CORPORA_NAMED = 3
SHARED = " *"


@dataclass(frozen=True)
class Graph:
    title: str
    drawing: Drawing[Group]
    labels: dict[Group, list[str]]
    alike: list[str]
    """The other variants that have the same steps."""


def graphs(run: Run) -> list[Graph]:
    """Of an experiment, only the first run of each variant that has steps or corpora of its own."""
    found = [_graph(home, *_boxes(run, home)) for home in run.models]
    for experiment in run.experiments:
        shapes: dict[Hashable, Graph] = {}
        for variant, (home, *_) in run.names.variants(experiment).items():
            parents, labels = _boxes(run, home)
            shape = frozenset(line.removesuffix(SHARED) for lines in labels.values() for line in lines)
            if shape in shapes:
                shapes[shape].alike.append(variant)
            elif parents:
                shapes[shape] = _graph(run.names.of([home]), parents, labels)
        found += shapes.values()
    return found


def _kind(step: Node) -> Hashable:
    """With a box for each model's predictions, a long chain would be mostly the edges that lead to them."""
    return step.home if "predictions" in step.plan["outputs"] else siblings(step)


def _as_asked(run: Run, home: str) -> list[Node]:
    """An entry's work under its own names, whichever entry did it, and what that reads. Parents first."""
    own = {step.name: name for name, step in run.work_of(home).items()}

    def called(name: str) -> str:
        return own.get(keeper.name, name) if (keeper := run.keeper(name)) else name

    return [
        replace(step, name=called(step.name), sources=tuple(map(called, step.sources)))
        for step in run.upstream(run.work_of(home).values())
        if not (is_link(step.plan) and home_of(called(step.name)) == home)  # Its keeper stands for it.
    ]


def _boxes(run: Run, home: str) -> tuple[dict[Group, list[Group]], dict[Group, list[str]]]:
    """The parents and the label of each."""
    parents: dict[Group, list[Group]] = {}
    waiting = [group for group in groups(_as_asked(run, home), _kind) if group.home == home]
    while waiting:
        if (group := waiting.pop()) not in parents:
            is_another_entrys = group.home != home and (
                group.home in run.models or group.home in run.names.runs
            )
            parents[group] = [] if is_another_entrys else group.parents
            waiting += parents[group]
    labels = {group: list(map(_shortened, _label(group, home))) for group in parents}
    shared = {name for name, step in run.work_of(home).items() if {*map(home_of, run.askers(step))} != {home}}
    for group in parents:
        labels[group][-1] += SHARED * any(step.name in shared for step in group.steps)
    return parents, labels


def _graph(title: str, parents: dict[Group, list[Group]], labels: dict[Group, list[str]]) -> Graph:
    sizes = {
        group: (
            round(max(map(_columns, lines)) * CHARACTER_WIDTH) + PADDING_X,
            len(lines) * LINE_HEIGHT + PADDING_Y,
        )
        for group, lines in labels.items()
    }
    return Graph(title, draw(parents, sizes), labels, [])


def _label(group: Group, home: str) -> list[str]:
    count = len(group.steps)
    if group.is_corpus:
        names = [step.name.removeprefix("corpora/") for step in group.steps]
        return (
            names
            if count <= CORPORA_NAMED
            else [*names[: CORPORA_NAMED - 1], f"and {count - CORPORA_NAMED + 1} more"]
        )
    parts = group.name.removeprefix(f"{home}/").split("/")
    corpora = {step.name for parent in group.parents for step in parent.steps if step.is_corpus}
    if "predictions" in group.steps[0].plan["outputs"]:
        parts = ["predict"]
    elif len(parts) > 1 and f"corpora/{parts[-1]}" in corpora:  # The edge from that corpus says it already.
        parts.pop()
    folder = "/".join(parts[:-1])
    lines = [folder, parts[-1]] if 0 < len(folder) <= LONGEST_LABEL else parts
    if count > 1:
        lines[-1] += f" \N{MULTIPLICATION SIGN}{count}"
    return lines


def _shortened(label: str) -> str:
    half = LONGEST_LABEL // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"


def _columns(label: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in label)
