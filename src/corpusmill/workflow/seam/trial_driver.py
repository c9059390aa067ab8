"""The workflow as `corpusmill trial` loads it: with the trials' steps, which leave nothing but their logs."""

import atexit
import sys
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from corpusmill.core.io.locks import sole_run
from corpusmill.core.provenance.receipts import read_receipt
from corpusmill.core.steps.step import TRIED, Step
from corpusmill.core.training.rehearsal import TRIAL
from corpusmill.workflow.planning.description import describe
from corpusmill.workflow.planning.plans import Plans
from corpusmill.workflow.seam.driver import Driver
from corpusmill.workflow.trials import Trials, clear_trials, trainers_of

COLUMNS = ("model", "trial", "device", "GPU memory", "memory", "updates a second", "hours", "trainings")


class TrialDriver(Driver):
    def __init__(self, workflow: Any, targets: Iterable[str]) -> None:
        super().__init__(workflow)
        trainers = {step.name: step for target in targets for step in trainers_of(self.graph, target)}
        self._real = Plans(self.graph, self._results)
        self._trials = Trials(self._real, trainers.values())
        self.graph.add(self._trials.steps.values())

    @cached_property
    def _plans(self) -> Plans:
        if self.dispatcher.is_real:
            self._held.enter_context(sole_run(self._results))
            clear_trials(self._results)  # Those of a trial that was killed.
            atexit.register(clear_trials, self._absolute)
        return Plans(self.graph, self._results)

    @cached_property
    def _requested(self) -> list[Step]:
        return self.graph.with_ancestors(self._trials.steps.values())

    def _target(self, name: str) -> list[str]:
        return self.requested_receipts()

    def _begin(self, due: Collection[str]) -> None:
        self._workflow.execution_settings.keep_going = True  # Each model gets its verdict.
        if real := [name for name in due if not name.startswith(TRIED)]:
            describe(self.config, self._real, real)

    def conclude(self) -> None:
        from corpusmill.workflow.tables import print_table

        rows, hours = [], 0.0
        for name, trainers in self._trials.rehearsals.items():
            model, failure = trainers[0].removesuffix("/train"), self._results.failure(name)
            if receipt := read_receipt(self._results.receipt(name)):
                rows.append([model, "passed", *_figures(receipt), str(len(trainers))])
                hours += receipt[TRIAL]["hours"] * len(trainers)
            else:
                rows.append([model, "FAILED" if self._is_fresh(failure) else "not tried"])
        print_table(COLUMNS, rows, sys.stdout)
        if all(row[1] == "passed" for row in rows):
            print(f"All passed. One after another, the trainings would take about {_hours(hours)} hours.")

    def repeat_failures(self) -> None:
        self.conclude()
        super().repeat_failures()


def _figures(receipt: dict[str, Any]) -> list[str]:
    found, ran_on = receipt[TRIAL], receipt["ran_on"]
    cards = ", ".join(f"{found['cards'].count(name)} x {name}" for name in dict.fromkeys(found["cards"]))
    return [
        f"{ran_on['device'].upper()}: {cards or ran_on['machine']['processor']}",
        f"{found['gpu_memory_mb']:,} MB" if found["gpu_memory_mb"] else "-",
        f"{receipt['peak_memory_mb']:,} MB",
        f"{found['updates_per_second']:,.2f}",
        "up to " * found["may_stop_early"] + _hours(found["hours"]),
    ]


def _hours(hours: float) -> str:
    return f"{hours:,.0f}" if hours >= 10 else f"{hours:.2g}"
