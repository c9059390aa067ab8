"""A line chart's geometry, in per cent of its plot, so that it fits any width without scaling its text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean

Point = tuple[float, float]
MOST_POINTS = 200
POINTS_OF_A_SEED = 50


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[float]

    def place(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def depth(self, value: float) -> float:
        """From the top. What lies far outside is brought nearer, and stays outside."""
        return round(min(max(100 - self.place(value), -100), 200), 2)


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    points: Sequence[Point]
    best: Point | None

    @property
    def line(self) -> str:
        return _line(self.x, self.y, self.points)


@dataclass(frozen=True)
class Series:
    """One variant's curves."""

    name: str
    seeds: Sequence[Sequence[Point]]
    is_whole: bool
    """Whether all its runs have finished training."""

    @property
    def mean(self) -> list[Point]:
        """Only as far as every seed has come, so that one which stopped makes no jump."""
        first, *others = map(dict, self.seeds or [[]])
        steps = (step for step in first if all(step in other for other in others))
        return [(step, fmean(each[step] for each in (first, *others))) for step in steps]


@dataclass(frozen=True)
class Overlay:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]

    def line(self, points: Sequence[Point]) -> str:
        return _line(self.x, self.y, _binned(points, self.x.high))

    def end(self, points: Sequence[Point]) -> str:
        """A line of no length, which is drawn as a dot."""
        return _line(self.x, self.y, _binned(points, self.x.high)[-1:] * 2)


def chart(title: str, points: Sequence[Point], last_step: int, best_step: int | None = None) -> Chart:
    values = [value for _, value in _thinned(points)]
    best = next((point for point in points if point[0] == best_step), None)
    return Chart(
        title, _steps(last_step), around([*values, best[1]] if best else values), _thinned(points), best
    )


def overlay(title: str, series: Sequence[Series], last_step: int) -> Overlay | None:
    """The finished variants set the scale: beside a run that diverged, they would all be one flat line."""
    drawn = [each for each in series if any(each.seeds)]
    seeds = (seed for each in [each for each in drawn if each.is_whole] or drawn for seed in each.seeds)
    values = [value for seed in seeds for _, value in _binned(seed, last_step)]
    return Overlay(title, _steps(last_step), around(values), series) if values else None


def _line(x: Axis, y: Axis, points: Sequence[Point]) -> str:
    return " ".join(f"{x.place(step):g},{y.depth(value):g}" for step, value in points)


def _steps(last: int) -> Axis:
    gap = max(_round_gap(last / 4), 1)
    return Axis(0, last, [gap * tick for tick in range(int(last / gap) + 1)])


def _binned(points: Sequence[Point], last_step: float) -> list[Point]:
    """In bins of one width, or a short run would look noisier than a long one."""
    bins = (
        list(own)
        for _, own in groupby(points, lambda point: math.ceil(POINTS_OF_A_SEED * point[0] / last_step))
    )
    return [(own[-1][0], fmean(value for _, value in own)) for own in bins]


def _thinned(points: Sequence[Point]) -> Sequence[Point]:
    size = math.ceil(len(points) / MOST_POINTS)
    runs = (points[start : start + size] for start in range(0, len(points), size))
    return [(run[-1][0], fmean(value for _, value in run)) for run in runs]


def around(values: Sequence[float]) -> Axis:
    low, high = min(values), max(values)
    if math.isclose(low, high, rel_tol=1e-4, abs_tol=1e-6):
        low, high = min(low, 0), max(high, 0) or 1
    gap = _round_gap((high - low) / 3)
    ticks = [gap * tick for tick in range(math.floor(low / gap), math.ceil(high / gap) + 1)]
    return Axis(ticks[0], ticks[-1], ticks)


def _round_gap(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)
