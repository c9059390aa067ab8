"""Plans: the honest inputs from which Snakemake decides what runs."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from corpusmill.core.io.digests import DigestCache
from corpusmill.core.io.files import SNAKEMAKE_MARKER, json_text, write_if_changed, write_text
from corpusmill.core.provenance.receipts import read_receipt
from corpusmill.core.steps.step import Results, Step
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
        self._undo_future_times()
        for name, plan in self._plans.items():
            write_if_changed(self._results.plan(name), json_text(plan))
            self._set_time(name)
        self._digests.save()

    def _made(self, name: str) -> list[Path]:
        """The files whose times Snakemake takes for those of the step's outputs."""
        outputs = [self._results.root / path for path in self._plans[name]["outputs"].values()]
        markers = [output / SNAKEMAKE_MARKER for output in outputs]
        return [path for path in (*outputs, *markers, self._results.receipt(name)) if path.exists()]

    def _undo_future_times(self) -> None:
        """Snakemake fails a job whose inputs are from the future, as after a copy from a fast clock."""
        clock = self._results.root / "plans" / ".clock"
        write_text(clock, "")  # On a network disk, the server's clock is the one that counts.
        files = [file for name in self._plans for file in (*self._made(name), self._results.plan(name))]
        times = {file: file.stat().st_mtime_ns for file in files if file.exists()}
        ahead = max(times.values(), default=0) - clock.stat().st_mtime_ns
        clock.unlink()
        if ahead > SECOND_NS:
            for file, time in times.items():
                os.utime(file, ns=(time - ahead - SECOND_NS,) * 2)

    def _set_time(self, name: str) -> None:
        """Make a plan newer than its step's outputs exactly when it differs from the plan that made them.

        Rewriting alone gets that wrong for a setting that is changed back, and in a copied folder.
        """
        plan = self._results.plan(name)
        made = [path.stat().st_mtime_ns for path in self._made(name)]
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
