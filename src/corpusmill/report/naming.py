"""What to call the runs of experiments, whose entries' names are made for folders and not for readers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from corpusmill.core.steps.step import home_of

MOST_NAMED = 4


class Place(NamedTuple):
    """Of one run."""

    experiment: str
    variant: str
    point: Mapping[str, Any]
    """Its values of the grid, and its seed."""


class Names:
    def __init__(self) -> None:
        self.runs: dict[str, Place] = {}
        """By entry."""
        self._variants: dict[str, dict[str, list[str]]] = {}

    def add(self, experiment: str, runs: Sequence[Mapping[str, Any]]) -> None:
        for run in runs:
            point = {**run["grid"], "seed": run["seed"]}
            self.runs[run["entry"]] = Place(experiment, run["variant"], point)
            self._variants.setdefault(experiment, {}).setdefault(run["variant"], []).append(run["entry"])

    def variants(self, experiment: str) -> dict[str, list[str]]:
        """The entries of each one's runs."""
        return self._variants.get(experiment, {})

    def experiment_of(self, home: str) -> str | None:
        return self.runs[home].experiment if home in self.runs else None

    def of(self, names: Iterable[str]) -> str:
        """Several entries, or their steps, in few words. The runs of a variant are named as one."""
        said, alike = [], dict[tuple[str, str, str], list[Place]]()
        for name in dict.fromkeys(names):
            if place := self.runs.get(home := home_of(name)):
                alike.setdefault((place.experiment, place.variant, name[len(home) + 1 :]), []).append(place)
            else:
                said.append(name)
        for (experiment, variant, step), places in alike.items():
            variants = self._variants[experiment]
            if len(variants) > 1 and all(
                len(alike.get((experiment, each, step), ())) == len(runs) for each, runs in variants.items()
            ):
                words = f"all runs of {experiment}"
            else:
                words = ", ".join([f"{experiment}: {variant}", *self._narrowing(places)])
            said.append(f"{words} ({step})" if step else words)
        said = list(dict.fromkeys(said))
        more = len(said) - MOST_NAMED
        return " · ".join([*said[: MOST_NAMED - 1], f"and {more + 1} more"] if more > 0 else said)

    def within_experiment(self, entry: str) -> str:
        return ", ".join([self.runs[entry].variant, *self._narrowing([self.runs[entry]])])

    def _narrowing(self, places: Sequence[Place]) -> list[str]:
        """What these runs of a variant have in common, and its others do not."""
        experiment, variant, point = places[0]
        every = [self.runs[entry] for entry in self._variants[experiment][variant]]
        return [
            f"{key} {value}"
            for key, value in point.items()
            if all(each.point.get(key) == value for each in places)
            and any(each.point.get(key) != value for each in every)
        ]
