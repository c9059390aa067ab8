"""A lineage graph for each model: its own steps, back to the corpora and the models that it starts from."""

import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass

from corpusmill.report.groups import Group, groups, siblings
from corpusmill.report.layout import Drawing, draw
from corpusmill.report.run import Node, Run

# Of the monospaced font in style.css.
CHARACTER_WIDTH, LINE_HEIGHT = 6.65, 13
PADDING_X, PADDING_Y = 14, 9
LONGEST_LABEL = 22
CORPORA_NAMED = 3


@dataclass(frozen=True)
class Graph:
    home: str
    drawing: Drawing[Group]
    labels: dict[Group, list[str]]


def graphs(run: Run) -> list[Graph]:
    grouped = groups(run, _kind)
    return [_graph(run, home, grouped) for home in run.models]


def _kind(step: Node) -> Hashable:
    """With a box for each model's predictions, a long chain would be mostly the edges that lead to them."""
    return step.home if "predictions" in step.plan["outputs"] else siblings(step)


def _graph(run: Run, home: str, grouped: list[Group]) -> Graph:
    parents: dict[Group, list[Group]] = {}
    waiting = [group for group in grouped if group.home == home]
    while waiting:
        if (group := waiting.pop()) not in parents:
            parents[group] = [] if group.home != home and group.home in run.models else group.parents
            waiting += parents[group]
    labels = {group: list(map(_shortened, _label(group, home))) for group in parents}
    sizes = {
        group: (
            round(max(map(_columns, lines)) * CHARACTER_WIDTH) + PADDING_X,
            len(lines) * LINE_HEIGHT + PADDING_Y,
        )
        for group, lines in labels.items()
    }
    return Graph(home, draw(parents, sizes), labels)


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
