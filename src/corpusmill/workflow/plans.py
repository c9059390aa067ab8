"""Plans: the honest inputs from which Snakemake decides what runs."""

import os
from collections.abc import Iterable
from typing import Any

from corpusmill.core.digests import DigestCache
from corpusmill.core.files import json_text, write_if_changed
from corpusmill.core.receipts import read_receipt
from corpusmill.core.steps import Results, Step
from corpusmill.workflow.graph import Graph

SECOND_NS = 1_000_000_000


class Plans:
    """The current plan of each step, set against the receipt of its last run."""

    def __init__(self, graph: Graph, results: Results, steps: Iterable[Step]) -> None:
        self._results = results
        self._digests = DigestCache(results.root)
        self._plans: dict[str, dict[str, Any]] = {}
        self.receipts: dict[str, dict[str, Any]] = {}
        """Of the steps whose last run followed the current plan."""
        self.pending: set[str] = set()
        """The steps that have work to do, or depend on one that has."""
        written: dict[str, str] = {}
        for step in graph.with_ancestors(steps):
            plan = self._plans[step.name] = step.plan(self._digests)
            receipt = read_receipt(results.receipt(step.name))
            if receipt and receipt["plan"] == plan and _read_as_written(receipt, written):
                self.receipts[step.name] = receipt
            if receipt:
                written |= {output["path"]: output["sha256"] for output in receipt["outputs"].values()}
            if (
                step.name not in self.receipts
                or not all((results.root / path).exists() for path in step.outputs.values())
                or any(parent.name in self.pending for parent in graph.parents(step))
            ):
                self.pending.add(step.name)

    def write(self) -> None:
        for name, plan in self._plans.items():
            write_if_changed(self._results.plan(name), json_text(plan))
            self._set_time(name)
        self._digests.save()

    def _set_time(self, name: str) -> None:
        """Make a plan newer than its step's outputs exactly when it differs from the plan that made them.

        Rewriting alone gets that wrong for a setting that is changed back, and in a copied folder.
        """
        plan = self._results.plan(name)
        outputs = [self._results.root / path for path in self._plans[name]["outputs"].values()]
        made = [path.stat().st_mtime_ns for path in (*outputs, self._results.receipt(name)) if path.exists()]
        if not made:
            return
        current = plan.stat().st_mtime_ns
        if name in self.receipts:
            wanted = current if current < min(made) else min(made) - SECOND_NS
        else:
            wanted = current if current > max(made) else max(made) + SECOND_NS // 1000
        if wanted != current:
            os.utime(plan, ns=(wanted, wanted))


def _read_as_written(receipt: dict[str, Any], written: dict[str, str]) -> bool:
    inputs = (file for files in receipt["inputs"].values() for file in files)
    return all(written.get(file["path"], file["sha256"]) == file["sha256"] for file in inputs)
