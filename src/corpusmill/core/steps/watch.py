"""What a launcher looks out for while its step runs in a cluster's job."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from corpusmill.core.steps.job_specs import JobSpec, is_superseded, read_spec
from corpusmill.core.steps.step import Results
from corpusmill.core.training.progress import format_duration, read_progress

POLL_SECONDS = 2


class Pace:
    """How long a leg takes, from a trainer's progress file."""

    def __init__(self, stale: dict[str, Any] | None) -> None:
        self._stale = stale
        self._origin: tuple[int, float] | None = None
        self._step = -1

    def leg_seconds(self, progress: dict[str, Any] | None, now: float) -> float | None:
        """None until the trainer has moved twice: its first news is of the step that it resumes from."""
        if progress is None or progress == self._stale or progress["step"] == self._step:
            return None
        known, self._step = self._step >= 0, progress["step"]
        if self._origin is None:
            self._origin = (self._step, now) if known else None
            return None
        length = min(progress["settings"]["leg_steps"], progress["steps"])
        return float(length * (now - self._origin[1]) / max(self._step - self._origin[0], 1))


@contextmanager
def watched(results: Results, step: str, spec: JobSpec) -> Iterator[None]:
    """End the step when a later driver takes it up, and say early if a leg cannot fit in the job."""
    over = threading.Event()
    limit = spec.resources.get("runtime") if spec.trains else None
    pace = Pace(read_progress(results, step))

    def watch(minutes: int | None) -> None:
        while not over.wait(POLL_SECONDS):
            if is_superseded(read_spec(results, step)):
                print(f"[{step}] a later run has taken up this step", file=sys.stderr)
                os.kill(os.getpid(), signal.SIGTERM)
                return
            with suppress(OSError, ValueError):  # A network disk may fail a read of a file being replaced.
                leg = pace.leg_seconds(read_progress(results, step), time.monotonic()) if minutes else None
                if minutes and leg and leg > 60 * minutes:
                    _warn(results, step, leg, minutes)
                    minutes = None

    threading.Thread(target=watch, args=[limit], daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _warn(results: Results, step: str, seconds: float, minutes: int) -> None:
    warning = (
        f"At this pace a leg takes {format_duration(seconds)}, and the job may run for "
        f"{format_duration(60 * minutes)}. Lower `leg_steps`, or raise `runtime` under `resources`."
    )
    print(f"[{step}] {warning}", file=sys.stderr)
    results.warning(step).write_text(f"{warning}\n", encoding="utf-8")
