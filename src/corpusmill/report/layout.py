"""A layered drawing of a small acyclic graph, from the top down. It needs no Graphviz."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import Generic, TypeVar

N = TypeVar("N")
GAP_X, GAP_Y, MARGIN = 12, 20, 2
SWEEPS = 8


@dataclass(eq=False)
class Box:
    """One without a size is where a long edge crosses a layer."""

    width: float = 0
    height: float = 0
    x: float = 0
    """Of its centre."""
    y: float = 0
    """Of its top."""
    above: list["Box"] = field(default_factory=list)
    below: list["Box"] = field(default_factory=list)


@dataclass(frozen=True)
class Drawing(Generic[N]):
    width: float
    height: float
    boxes: dict[N, Box]
    edges: list[str]
    """SVG paths."""


def draw(parents: Mapping[N, Sequence[N]], sizes: Mapping[N, tuple[float, float]]) -> Drawing[N]:
    """An edge that a longer path implies is left out."""
    order = list(TopologicalSorter(parents).static_order())
    parents = _reduced(parents, order)
    ranks = _ranks(parents, order)
    boxes = {node: Box(*sizes[node]) for node in order}
    layers: list[list[Box]] = [[] for _ in range(max(ranks.values()) + 1)]
    routes = []
    for node in order:
        layers[ranks[node]].append(boxes[node])
        for parent in parents[node]:
            route = [boxes[parent]]
            for rank in range(ranks[parent] + 1, ranks[node]):
                route.append(Box())
                layers[rank].append(route[-1])
            routes.append([*route, boxes[node]])
    for upper, lower in (pair for route in routes for pair in pairwise(route)):
        upper.below.append(lower)
        lower.above.append(upper)
    _arrange(layers)
    for route in routes:
        _straighten(route[1:-1], layers)
    width, height = _place(layers)
    return Drawing(width, height, boxes, list(map(_path, routes)))


def _reduced(parents: Mapping[N, Sequence[N]], order: Sequence[N]) -> dict[N, list[N]]:
    ancestors: dict[N, set[N]] = {}
    reduced = {}
    for node in order:
        implied = {each for parent in parents[node] for each in ancestors[parent]}
        reduced[node] = [parent for parent in parents[node] if parent not in implied]
        ancestors[node] = implied | set(parents[node])
    return reduced


def _ranks(parents: Mapping[N, Sequence[N]], order: Sequence[N]) -> dict[N, int]:
    """Each node as far down as its children allow, so that a source stands just above its use."""
    ranks: dict[N, int] = {}
    for node in order:
        ranks[node] = 1 + max((ranks[parent] for parent in parents[node]), default=-1)
    for node in reversed(order):
        if children := [child for child in order if node in parents[child]]:
            ranks[node] = min(ranks[child] for child in children) - 1
    return ranks


def _arrange(layers: list[list[Box]]) -> None:
    for layer in layers:
        _pack(layer, [0.0] * len(layer))
    for sweep in range(2 * SWEEPS):
        for layer in layers if sweep % 2 else reversed(layers):
            # First the order is settled by one side at a time, and then the places by both.
            near = {
                box: box.above + box.below if sweep >= SWEEPS else box.above if sweep % 2 else box.below
                for box in layer
            }
            wanted = {box: fmean(other.x for other in near[box] or [box]) for box in layer}
            layer.sort(key=wanted.__getitem__)
            _pack(layer, [wanted[box] for box in layer])


def _straighten(crossings: list[Box], layers: list[list[Box]]) -> None:
    """Put a long edge on one vertical, if its neighbours leave room for one."""
    pairs = [pair for layer in layers for pair in pairwise(layer)]
    low = max((a.x + a.width / 2 + GAP_X for a, b in pairs if b in crossings), default=-math.inf)
    high = min((b.x - b.width / 2 - GAP_X for a, b in pairs if a in crossings), default=math.inf)
    if crossings and low <= high:
        x = min(max(fmean(box.x for box in crossings), low), high)
        for box in crossings:
            box.x = x


def _place(layers: list[list[Box]]) -> tuple[float, float]:
    boxes = [box for layer in layers for box in layer]
    left = min(box.x - box.width / 2 for box in boxes) - MARGIN
    top = float(MARGIN)
    for layer in layers:
        height = max((box.height for box in layer), default=0)
        for box in layer:
            box.height = box.height or height
            box.x, box.y = round(box.x - left), top + (height - box.height) // 2
        top += height + GAP_Y
    return max(box.x + box.width / 2 for box in boxes) + MARGIN, top - GAP_Y + MARGIN


def _pack(layer: list[Box], wanted: list[float]) -> None:
    """As near to where they want to be as they can without overlap: neighbours that collide move as one."""
    offsets = [0.0]
    for left, right in pairwise(layer):
        offsets.append(offsets[-1] + (left.width + right.width) / 2 + GAP_X)
    runs: list[list[float]] = []
    for want, offset in zip(wanted, offsets, strict=False):
        runs.append([want - offset])
        while len(runs) > 1 and fmean(runs[-2]) > fmean(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    starts = (fmean(run) for run in runs for _ in run)
    for box, start, offset in zip(layer, starts, offsets, strict=False):
        box.x = start + offset


def _path(route: list[Box]) -> str:
    path = f"M{route[0].x:g},{route[0].y + route[0].height:g}"
    for upper, lower in pairwise(route):
        middle = (upper.y + upper.height + lower.y) / 2
        path += f"C{upper.x:g},{middle:g} {lower.x:g},{middle:g} {lower.x:g},{lower.y:g}"
        path += f"v{lower.height:g}" if lower is not route[-1] else ""
    return path
