"""A line chart's geometry, in per cent of its plot, so that it fits any width without scaling its text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

Point = tuple[float, float]
MOST_POINTS = 200


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[float]

    def place(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    points: Sequence[Point]
    best: Point | None

    @property
    def line(self) -> str:
        return " ".join(f"{self.x.place(x):g},{100 - self.y.place(y):g}" for x, y in self.points)


def chart(title: str, points: Sequence[Point], last_step: int, best_step: int | None = None) -> Chart:
    values = [value for _, value in _thinned(points)]
    gap = max(_round_gap(last_step / 4), 1)
    steps = Axis(0, last_step, [gap * tick for tick in range(int(last_step / gap) + 1)])
    best = next((point for point in points if point[0] == best_step), None)
    return Chart(title, steps, _around([*values, best[1]] if best else values), _thinned(points), best)


def _thinned(points: Sequence[Point]) -> Sequence[Point]:
    size = math.ceil(len(points) / MOST_POINTS)
    runs = (points[start : start + size] for start in range(0, len(points), size))
    return [(run[-1][0], fmean(value for _, value in run)) for run in runs]


def _around(values: Sequence[float]) -> Axis:
    low, high = min(values), max(values)
    if math.isclose(low, high, rel_tol=1e-4, abs_tol=1e-6):
        low, high = min(low, 0), max(high, 0) or 1
    gap = _round_gap((high - low) / 3)
    ticks = [gap * tick for tick in range(math.floor(low / gap), math.ceil(high / gap) + 1)]
    return Axis(ticks[0], ticks[-1], ticks)


def _round_gap(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)
