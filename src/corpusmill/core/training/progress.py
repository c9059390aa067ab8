"""Live progress of a trainer: a line on the terminal, a file that `status` reads, and the metrics file."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.core.io.files import read_versioned, write_json, write_text
from corpusmill.core.steps.job import Job
from corpusmill.core.steps.step import Results
from corpusmill.core.training.checkpoints import Leg
from corpusmill.core.training.metrics import KEY_FILE, METRICS_FILE, append_metrics, leg_row, rewind_metrics

PROGRESS_VERSION = 1
ONLY_SHOWN = ("steps", "cluster_job", "metric", "best", "best_step")
SECONDS_BETWEEN_LINES = 10
POINTS_PER_LEG = 40
MOST_STEPS_PER_POINT = 100


def progress_path(results: Results, step: str) -> Path:
    return results.checkpoints(step) / "progress.json"


def read_progress(results: Results, step: str) -> dict[str, Any] | None:
    """None also where it is damaged: no result depends on it, and the trainer writes it anew."""
    try:
        progress = read_versioned(progress_path(results, step), PROGRESS_VERSION)
        whole = progress.keys() >= {"key", "leg", "step"} and "leg_steps" in progress["settings"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    return dict.fromkeys(ONLY_SHOWN) | progress if whole else None


def format_duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02d}m" if hours else f"{minutes}m{seconds:02d}s"


class Progress:
    def __init__(self, job: Job, steps: int, folder: Path) -> None:
        """`folder` holds the job's checkpoints."""
        self._job, self._metrics = job, folder / METRICS_FILE
        self._state: dict[str, Any] = {
            "format_version": PROGRESS_VERSION,
            "settings": job.plan["settings"],
            "key": folder.name,
            "steps": steps,
            "cluster_job": os.environ.get("SLURM_JOB_ID"),
        }
        self._origin: tuple[int, float] | None = None
        self._shown = 0.0
        self._losses: list[float] = []
        self._stride = min(max(job.setting("leg_steps") // POINTS_PER_LEG, 1), MOST_STEPS_PER_POINT)
        self._plotted = 0
        self._unplotted: list[float] = []

    def reach(self, legs: Sequence[Leg], metric: str, best: Leg | None) -> None:
        """Called with the legs that the job resumes from, and then after each commit."""
        begins = "leg" not in self._state
        self._plotted = legs[-1].step if legs else 0
        self._state |= {"best": best and best.metrics[metric], "best_step": best and best.step}
        self.record(step=self._plotted, leg=len(legs), metric=metric)
        if self._job.rank == 0 and begins:
            rewind_metrics(self._metrics, legs)
            write_text(self._job.results.staging(self._job.name) / KEY_FILE, self._state["key"])
        elif self._job.rank == 0:
            append_metrics(self._metrics, leg_row(legs[-1]))

    def record(self, **state: Any) -> None:
        self._state |= state
        if self._job.rank == 0:
            write_json(progress_path(self._job.results, self._job.name), self._state)

    def update(self, step: int, loss: float, learning_rate: float, ends_leg: bool) -> None:
        now = time.monotonic()
        self._plot(step, loss, learning_rate, ends_leg)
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

    def _plot(self, step: int, loss: float, learning_rate: float, ends_leg: bool) -> None:
        """Points fall on steps, not on times, so a resumed job has the curve of an unbroken one."""
        self._unplotted.append(loss)
        if ends_leg or step - self._plotted >= self._stride:
            mean = float(sum(self._unplotted) / len(self._unplotted))
            self._plotted, self._unplotted = step, []
            if self._job.rank == 0:
                point = {"step": step, "train_loss": mean, "learning_rate": float(learning_rate)}
                append_metrics(self._metrics, point)
