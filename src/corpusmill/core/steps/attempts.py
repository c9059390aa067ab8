"""What became of each attempt at a step, and when to stop trying."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from corpusmill.core.errors import Crash, UserError
from corpusmill.core.io.files import read_versioned, write_json
from corpusmill.core.provenance.redaction import redact
from corpusmill.core.steps.job_specs import JobSpec
from corpusmill.core.steps.step import Results
from corpusmill.core.training.progress import format_duration, read_progress

ATTEMPTS_VERSION = 1
FRUITLESS_TRAINING = 2
"""Attempts in a row without a new leg, after which a trainer is given up."""
FRUITLESS_OTHERWISE = 3
REMEDIES = {
    "out_of_memory": "It was killed, which often means that memory ran out. Raise its `mem_mb` under "
    "`resources`, or lower its batch size.",
    "killed": "It ended without a word, as when memory runs out or a node fails. See the scheduler's log.",
    "stopped": "It was stopped by its time limit or by hand. Raise its `runtime` under `resources`.",
    "never_started": "Its job did not start. See the scheduler's message above, and check `cluster`.",
}


def attempts_path(results: Results, step: str) -> Path:
    return results.root / "logs" / f"{step}.attempts.json"


class Attempts:
    """Those of one run. Giving the command again starts the count afresh."""

    def __init__(self, results: Results, step: str, run: str) -> None:
        self._results, self._step, self._run = results, step, run
        self.made: list[dict[str, Any]] = []
        with suppress(OSError, ValueError, KeyError):
            stored = read_versioned(attempts_path(results, step), ATTEMPTS_VERSION)
            self.made = stored["attempts"] if stored["run"] == run else []

    @property
    def stopped(self) -> int:
        """How many were ended from outside, and so say nothing of the memory that the step needs."""
        return sum(attempt["outcome"] == "stopped" for attempt in self.made)

    @contextmanager
    def recorded(self, spec: JobSpec) -> Iterator[None]:
        """An attempt stands as `killed` until it says otherwise."""
        attempt: dict[str, Any] = {
            "number": spec.attempt,
            "cluster_job": os.environ.get("SLURM_JOB_ID"),
            "resources": spec.resources,
            "from": self._position(),
            "outcome": "killed",
        }
        self.made.append(attempt)
        self._save()
        started = time.monotonic()
        try:
            yield
            attempt["outcome"] = "done"
        except (UserError, OSError, KeyboardInterrupt) as error:
            attempt |= {"outcome": _outcome(error), "message": redact(str(error))}
            raise
        finally:
            attempt["seconds"] = round(time.monotonic() - started, 1)
            with suppress(OSError):  # A full disk must not undo a finished step, nor hide why one failed.
                self._save()

    def verdict(self, count: int, trains: bool) -> str | None:
        """Why another attempt after `count` of them would be in vain; None if it would not."""
        last = self.made[-1] if self.made and self.made[-1]["number"] == count else {}
        if last.get("outcome") == "fault":
            return str(last["message"])
        ends = [*(attempt["from"] for attempt in self.made[1:]), self._position()]
        gainful = [each["number"] for each, end in zip(self.made, ends, strict=False) if _legs(each, end) > 0]
        fruitless = count - max(gainful, default=0)
        if fruitless < (FRUITLESS_TRAINING if trains else FRUITLESS_OTHERWISE):
            return None
        outcome = last.get("outcome", "never_started")
        why = REMEDIES.get(outcome) or last.get("message", "")
        if trains and outcome == "stopped":
            why = self._leg_too_long(last)
        return f"{fruitless} attempts in a row {'finished no new leg' if trains else 'failed'}. {why}"

    def _leg_too_long(self, attempt: dict[str, Any]) -> str:
        told = (
            f"The last was stopped by its time limit or by hand after {format_duration(attempt['seconds'])}"
        )
        if progress := read_progress(self._results, self._step):
            length = progress["settings"]["leg_steps"]
            told += f", about {progress['step'] % length:,} updates into a leg of {length:,}"
        return f"{told}. A leg must fit in one job: lower `leg_steps`, or raise `runtime` under `resources`."

    def _position(self) -> dict[str, Any]:
        progress = read_progress(self._results, self._step) or {}
        return {"key": progress.get("key"), "leg": progress.get("leg", 0)}

    def _save(self) -> None:
        stored = {"format_version": ATTEMPTS_VERSION, "run": self._run, "attempts": self.made}
        write_json(attempts_path(self._results, self._step), stored)


def _legs(attempt: dict[str, Any], end: dict[str, Any]) -> int:
    start = attempt["from"]
    return int(end["leg"] - (start["leg"] if start["key"] == end["key"] else 0))


def _outcome(error: BaseException) -> str:
    if isinstance(error, Crash):
        return error.outcome
    if isinstance(error, KeyboardInterrupt):
        return "stopped"
    return "fault" if isinstance(error, UserError) else "crashed"
