"""Live progress of a trainer: a line on the terminal, and a file that `status` reads."""

import os
import time
from pathlib import Path
from typing import Any

from corpusmill.core.files import read_versioned, write_json
from corpusmill.core.job import Job
from corpusmill.core.steps import Results

PROGRESS_VERSION = 1
SECONDS_BETWEEN_LINES = 10


def _path(results: Results, step: str) -> Path:
    return results.checkpoints(step) / "progress.json"


def read_progress(results: Results, step: str) -> dict[str, Any] | None:
    path = _path(results, step)
    return read_versioned(path, PROGRESS_VERSION) if path.exists() else None


def format_duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02d}m" if hours else f"{minutes}m{seconds:02d}s"


class Progress:
    def __init__(self, job: Job, steps: int) -> None:
        self._job = job
        self._state: dict[str, Any] = {
            "format_version": PROGRESS_VERSION,
            "settings": job.plan["settings"],
            "steps": steps,
            "cluster_job": os.environ.get("SLURM_JOB_ID"),
        }
        self._origin: tuple[int, float] | None = None
        self._shown = 0.0
        self._losses: list[float] = []

    def record(self, **state: Any) -> None:
        self._state |= state
        if self._job.rank == 0:
            write_json(_path(self._job.results, self._job.name), self._state)

    def update(self, step: int, loss: float, learning_rate: float, ends_leg: bool) -> None:
        now = time.monotonic()
        self._losses.append(loss)
        if self._origin is None:  # The first update pays for compiling, so speed is counted from its end.
            self._origin, self._shown = (step, now), now
            self._job.say(
                f"step {step}/{self._state['steps']}  loss {loss:.3f}  learning rate {learning_rate:.2g}"
            )
        elif ends_leg or now - self._shown >= SECONDS_BETWEEN_LINES:
            speed = (step - self._origin[0]) / max(now - self._origin[1], 1e-9)
            steps = self._state["steps"]
            self._job.say(
                f"step {step}/{steps}  loss {sum(self._losses) / len(self._losses):.3f}  "
                f"learning rate {learning_rate:.2g}  {speed:.1f} steps/s  "
                f"{format_duration((steps - step) / speed)} left"
            )
            self._shown, self._losses = now, []
            self.record(step=step)
