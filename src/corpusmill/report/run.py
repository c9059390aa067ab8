"""The steps of the last config, and how far each is."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from corpusmill.core.io.locks import is_held
from corpusmill.core.provenance.lineage import Lineage
from corpusmill.core.provenance.receipts import DAMAGE, Receipt
from corpusmill.core.steps.step import Plan, Results, home_of
from corpusmill.report.text import excerpt

LONGEST_FAILURE = 4000

State = Literal["failed", "running", "outdated", "waiting", "done"]
STATES: tuple[State, ...] = ("failed", "running", "outdated", "waiting", "done")
"""The most pressing first. An outdated step has results, but of other settings or inputs."""


@dataclass(frozen=True)
class Node:
    name: str
    state: State
    plan: Plan
    """The one that ran, or else the one that is to run."""
    receipt: Receipt | None
    parents: tuple[str, ...]

    @property
    def home(self) -> str:
        """Such as speech/digits."""
        return home_of(self.name)

    @property
    def is_corpus(self) -> bool:
        return self.name.startswith("corpora/") and "records" in self.plan["outputs"]

    def input_paths(self) -> Iterator[tuple[str, str]]:
        return ((key, path) for key, paths in self.plan["inputs"].items() for path in paths)


class Run:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.lineage = lineage = Lineage(results)
        # Not `left_over`: an outdated receipt would keep the removed models and shards that it once read.
        called_for = set(lineage.outline["steps"] if lineage.outline else (*lineage.order, *lineage.damaged))
        self.unreadable = [f"receipts/{step}.json" for step in lineage.damaged if step in called_for]
        self.steps: dict[str, Node] = {}
        """Parents first."""
        for name in (name for name in lineage.order if name in called_for):
            parents = tuple(parent for parent in lineage.parents(name) if parent in self.steps)
            receipt = lineage.receipts.get(name)
            self.steps[name] = Node(name, self._state(name, receipt), lineage.plan(name), receipt, parents)
        tables = lineage.plans["scores"]["inputs"].get("scores", []) if "scores" in lineage.plans else []
        homes = dict.fromkeys(
            step.home for step in self.steps.values() if {"best", "scores"} & step.plan["outputs"].keys()
        )
        in_config_order = (table.removesuffix("/scores.tsv") for table in tables)
        self.models = [
            home for home in dict.fromkeys([*in_config_order, *homes]) if home in homes and "/" in home
        ]

    def _state(self, name: str, receipt: Receipt | None) -> State:
        if is_held(self.results.lock(name)):
            return "running"
        if (
            receipt
            and receipt["plan"] == self.lineage.plans.get(name, receipt["plan"])
            and self._inputs_stand(receipt)
        ):
            return "done"
        return "failed" if self.results.failure(name).exists() else "outdated" if receipt else "waiting"

    def _inputs_stand(self, receipt: Receipt) -> bool:
        for read in (file for files in receipt["inputs"].values() for file in files):
            if parent := self.steps.get(self.lineage.producer(read["path"]) or ""):
                written = parent.receipt["outputs"].values() if parent.receipt else ()
                changed = any(
                    each["path"] == read["path"] and each["sha256"] != read["sha256"] for each in written
                )
                if changed or parent.state != "done":
                    return False
        return True

    def of_model(self, home: str) -> list[Node]:
        return [step for step in self.steps.values() if step.home == home]

    def writing(self, output: str) -> list[Node]:
        """The steps with an output of that name: the corpora's first, and then model by model."""
        places = {home: place for place, home in enumerate(self.models)}
        steps = (step for step in self.steps.values() if output in step.plan["outputs"])
        return sorted(steps, key=lambda step: places.get(step.home, -1))

    def path(self, step: Node, output: str) -> Path:
        path: Path = self.results.root / step.plan["outputs"][output]
        return path

    def failures(self) -> list[tuple[str, str]]:
        found = []
        for step in (step for step in self.steps.values() if step.state == "failed"):
            with self.reading(path := self.results.failure(step.name)):
                message = path.read_text(encoding="utf-8", errors="replace").strip()
                found.append((step.name, excerpt(message, LONGEST_FAILURE)))
        return found

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """A file that is damaged, or that a run has just removed, is named in the report and passed over."""
        try:
            yield
        except (*DAMAGE, IndexError):
            self.unreadable.append(os.path.relpath(path, self.results.root))


def most_pressing(steps: Iterable[Node]) -> State:
    return min((step.state for step in steps), key=STATES.index)


def figure(step: Node, name: str) -> Any:
    return (step.receipt or {}).get(name) or 0
