"""The steps of the last config, and how far each is."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import yaml

from corpusmill.core.errors import UserError
from corpusmill.core.io.locks import is_held
from corpusmill.core.io.own_yaml import read_yaml
from corpusmill.core.provenance.lineage import RESOLVED, Lineage
from corpusmill.core.provenance.receipts import DAMAGE, Receipt
from corpusmill.core.steps.step import Plan, Results, home_of, is_link
from corpusmill.report.naming import Names
from corpusmill.report.text import excerpt

LONGEST_FAILURE = 4000
EXPERIMENTS = "experiments/"
# A step reads these only to decide what to drop, so no record comes from them.
CONSULTED = ("held_out", "bad_words")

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
    sources: tuple[str, ...]
    """The parents whose contents it builds on."""

    @property
    def home(self) -> str:
        """Such as speech/digits."""
        return home_of(self.name)

    @property
    def is_corpus(self) -> bool:
        return self.name.startswith("corpora/") and "ledger" in self.plan["outputs"]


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
            self.steps[name] = self._node(name)
        self.experiments: dict[str, Plan] = {}
        """By name, each with the plan of its tables as the last config has it."""
        self.names = Names()
        self._find_experiments()
        self._work: defaultdict[str, dict[str, Node]] = defaultdict(dict)
        self._askers: defaultdict[str, list[str]] = defaultdict(list)
        for name in dict.fromkeys([*self.steps, *lineage.keepers]):
            if keeper := self.keeper(name):
                self._work[home_of(name)][name] = keeper
                self._askers[keeper.name].append(name)
        self.models = self._models()
        """The config's own entries, without the experiments' runs."""

    def _node(self, name: str) -> Node:
        plan, receipt = self.lineage.plan(name), self.lineage.receipts.get(name)
        read = [
            (key, parent)
            for key, paths in plan["inputs"].items()
            for parent in map(self.lineage.producer, paths)
            if parent and parent in self.steps
        ]
        parents = tuple(dict.fromkeys(parent for _, parent in read))
        sources = tuple(dict.fromkeys(parent for key, parent in read if key not in CONSULTED))
        return Node(name, self._state(name, receipt), plan, receipt, parents, sources)

    def _find_experiments(self) -> None:
        found = {name.removeprefix(EXPERIMENTS): name for name in self.steps if name.startswith(EXPERIMENTS)}
        in_config_order = dict.fromkeys([*(self.config.get("experiments") or ()), *found])
        for name in (name for name in in_config_order if name in found):
            with self.reading(self.results.plan(found[name])):
                plan = self.lineage.plans.get(found[name], self.steps[found[name]].plan)
                self.names.add(name, plan["settings"]["runs"])
                self.experiments[name] = plan

    def _models(self) -> list[str]:
        tables = self.lineage.plans.get("scores", {"inputs": {}})["inputs"].get("scores", [])
        homes = dict.fromkeys(
            step.home
            for step in self.steps.values()
            if {"best", "scores"} & step.plan["outputs"].keys() and step.home not in self.names.runs
        )
        in_config_order = (table.removesuffix("/scores.tsv") for table in tables)
        return [home for home in dict.fromkeys([*in_config_order, *homes]) if home in homes and "/" in home]

    def _state(self, name: str, receipt: Receipt | None) -> State:
        if is_held(self.results.lock(name)):
            return "running"
        has_results = receipt is not None
        if receipt and self._inputs_stand(receipt):
            plan: Plan = self.lineage.plans.get(name) or receipt["plan"]
            if receipt["plan"] == plan:
                return "done"
            # Tables that were made after a failure only wait for the other runs.
            has_results = not (
                name.startswith(EXPERIMENTS) and receipt["plan"]["settings"] == plan["settings"]
            )
        return "failed" if self.results.failure(name).exists() else "outdated" if has_results else "waiting"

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

    def keeper(self, name: str) -> Node | None:
        """The step that does the work of one that an entry asks for. Unless it is shared, that very one."""
        step = self.steps.get(self.lineage.keepers.get(name, name))
        return self.steps[step.parents[0]] if step and is_link(step.plan) and step.parents else step

    def work_of(self, home: str) -> dict[str, Node]:
        """The keeper of each step that an entry asks for, by the name under which it asks."""
        return self._work.get(home, {})

    def askers(self, step: Node) -> list[str]:
        """The names under which entries ask for its work. There are several where they share it."""
        return self._askers.get(step.name, [step.name])

    def is_for_runs(self, step: Node) -> bool:
        """Whether only the runs of experiments ask for it."""
        return all(home_of(name) in self.names.runs for name in self.askers(step))

    def upstream(self, steps: Iterable[Node]) -> list[Node]:
        """These steps and all that they read, each once and parents first."""
        seen, waiting = set(), [step.name for step in steps]
        while waiting:
            if (name := waiting.pop()) not in seen:
                seen.add(name)
                waiting += self.steps[name].parents
        return [step for name, step in self.steps.items() if name in seen]

    @cached_property
    def config(self) -> dict[str, Any]:
        if (path := self.results.root / RESOLVED).is_file():
            with self.reading(path):
                return dict(read_yaml(path))
        return {}

    def settings_of(self, home: str) -> dict[str, Any]:
        """All of an entry's or a corpus's, defaults too."""
        section, _, name = home.partition("/")
        with self.reading(self.results.root / RESOLVED):
            return dict(self.config.get(section, {}).get(name, {}))
        return {}

    def writing(self, output: str) -> list[Node]:
        """The steps that work out an output of that name, and so no links. Parents come first."""
        steps = (step for step in self.steps.values() if output in step.plan["outputs"])
        return [step for step in steps if not is_link(step.plan)]

    def path(self, step: Node, output: str) -> Path:
        path: Path = self.results.root / step.plan["outputs"][output]
        return path

    def failures(self, experiment: str | None = None) -> list[tuple[str, str]]:
        """Of the steps of an experiment's runs, or else of all the others."""
        found = []
        for step in self.steps.values():
            if step.state == "failed" and self.names.experiment_of(step.home) == experiment:
                with self.reading(path := self.results.failure(step.name)):
                    message = path.read_text(encoding="utf-8", errors="replace").strip()
                    found.append((self.names.of(self.askers(step)), excerpt(message, LONGEST_FAILURE)))
        return found

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """A file that is damaged, or that a run has just removed, is named in the report and passed over."""
        try:
            yield
        except (*DAMAGE, IndexError, UserError, yaml.YAMLError):
            self.unreadable.append(os.path.relpath(path, self.results.root))


def most_pressing(steps: Iterable[Node]) -> State:
    return min((step.state for step in steps), key=STATES.index)


def figure(step: Node, name: str) -> Any:
    return (step.receipt or {}).get(name) or 0
