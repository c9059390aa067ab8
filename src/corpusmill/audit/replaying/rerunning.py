"""Running plans again through the launcher, each step on the threads and device that its receipt has.

Snakemake could give a step fewer threads than it had, and that alone changes a model's bits.
"""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpusmill.core.io.files import write_json
from corpusmill.core.machine import has_gpu
from corpusmill.core.provenance.receipts import Receipt
from corpusmill.core.steps.job_specs import RUN_VARIABLE
from corpusmill.core.steps.processes import describe_exit, die_with_parent
from corpusmill.core.steps.step import Plan, Results

POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Rerun:
    plan: Plan
    results: Results
    threads: int
    """Of all its workers together."""
    on_cpu: bool
    after: Sequence[str]

    @classmethod
    def like(
        cls, receipt: Receipt | None, plan: Plan, results: Results, threads: int, after: Sequence[str] = ()
    ) -> "Rerun":
        """`threads` are each worker's. What this machine cannot give is changed, and will show as a cause."""
        on_cpu = not has_gpu() or (receipt is not None and first_ran_on(receipt)["device"] == "cpu")
        if on_cpu and plan["settings"].get("device") == "gpu":
            plan = plan | {"settings": plan["settings"] | {"device": "cpu"}}
        return cls(plan, results, threads * plan.get("workers", 1), on_cpu, after)

    def start(self, work: Path) -> "subprocess.Popen[bytes]":
        file = self.results.plan(self.plan["step"])
        write_json(file, self.plan)
        command = [
            sys.executable,
            "-P",
            "-m",
            "corpusmill.core.launch",
            str(file),
            f"--threads={self.threads}",
        ]
        variables = {name: value for name, value in os.environ.items() if name != RUN_VARIABLE}
        variables |= {"CUDA_VISIBLE_DEVICES": "-1"} if self.on_cpu else {}
        return subprocess.Popen(command, cwd=work, env=variables, stdout=2, preexec_fn=die_with_parent)


def first_ran_on(receipt: Receipt) -> Mapping[str, Any]:
    """A trainer's own entry may be that of a later job, which only published."""
    ran_on: Mapping[str, Any] = receipt["legs"][0]["ran_on"] if receipt.get("legs") else receipt["ran_on"]
    return ran_on


def run_all(reruns: Mapping[str, Rerun], work: Path, cores: int) -> dict[str, str]:
    """Parents come first in `reruns`. Returns why each failed step failed; what needs one is not started."""
    waiting, done = dict(reruns), set[str]()
    running: dict[str, subprocess.Popen[bytes]] = {}
    failures: dict[str, str] = {}

    try:
        while True:
            for step, rerun in list(waiting.items()):
                has_room = not running or sum(reruns[each].threads for each in (step, *running)) <= cores
                if has_room and all(parent in done or parent not in reruns for parent in rerun.after):
                    running[step] = waiting.pop(step).start(work)
            if not running:
                return failures
            while not (ended := [step for step, process in running.items() if process.poll() is not None]):
                time.sleep(POLL_SECONDS)
            for step in ended:
                if status := running.pop(step).returncode:
                    failure = reruns[step].results.failure(step)
                    said = failure.read_text(encoding="utf-8").strip() if failure.exists() else None
                    failures[step] = said or f"The launcher {describe_exit(status)}."
                else:
                    done.add(step)
                    print(f"Replayed {step} ({len(done)} of {len(reruns)})", file=sys.stderr, flush=True)
    finally:
        for process in running.values():
            process.terminate()
            process.wait()
