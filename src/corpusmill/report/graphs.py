"""A lineage graph for each model: its own steps, back to the corpora and the models that it starts from."""

import unicodedata
from dataclasses import dataclass

from corpusmill.report.groups import Group
from corpusmill.report.layout import Drawing, draw
from corpusmill.report.run import Run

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


def graphs(run: Run, groups: list[Group]) -> list[Graph]:
    return [_graph(run, home, groups) for home in run.models]


def _graph(run: Run, home: str, groups: list[Group]) -> Graph:
    parents: dict[Group, list[Group]] = {}
    waiting = [group for group in groups if group.home == home]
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
    if count == 1 and len(parts) > 1 and _is_named_after_source(group, parts[-1]):
        parts.pop()
    lines = ["/".join(parts[:-1]), parts[-1]] if len(parts) > 1 else parts
    if count > 1:
        lines[-1] += f" \N{MULTIPLICATION SIGN}{count}"
    return lines


def _is_named_after_source(group: Group, name: str) -> bool:
    """Then the edge says it already, as from a corpus to `eval/<corpus>`."""
    return any(step.name.endswith(f"/{name}") for parent in group.parents for step in parent.steps)


def _shortened(label: str) -> str:
    half = LONGEST_LABEL // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"


def _columns(label: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in label)
