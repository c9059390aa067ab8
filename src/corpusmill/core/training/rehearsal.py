"""A trainer's part in `corpusmill trial`: its hardest batch, a few timed updates, a validation and a save."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from corpusmill.core.errors import UserError
from corpusmill.core.gpu_memory import watched_cards
from corpusmill.core.io.files import fresh_folder
from corpusmill.core.steps.job import Job

if TYPE_CHECKING:
    from corpusmill.core.training.legs import Course, Trainer

TRIAL = "trial"
"""The setting that asks for a rehearsal, and the key of its figures in the receipt."""
HARDEST_UPDATES = 3
"""An optimizer takes its own memory only with the first."""
TIMED_UPDATES = 24


def rehearse(
    job: Job, course: "Course", open_trainer: Callable[[Path | None], "Trainer"], hardest_updates: int
) -> None:
    """It writes the job's `best`, for the trials of models that start from this one, and no checkpoint."""
    with watched_cards(job.on_gpu) as cards:
        trainer = open_trainer(None)
        hardest = [time.monotonic() for _ in trainer.rehearse(HARDEST_UPDATES)]
        ends = [time.monotonic()]
        for update in trainer.train(0, min(course.steps, TIMED_UPDATES)):
            if not math.isfinite(update.loss):
                raise UserError(
                    f"The loss is {update.loss} at step {update.step}. Lower `learning_rate`, or raise "
                    "`warmup_steps`."
                )
            ends.append(time.monotonic())
        trainer.validate()
        if job.rank > 0:
            return
        trainer.save(fresh_folder(job.scratch / "rehearsed"))
        trainer.export(fresh_folder(job.output("best")))
        end_of_leg = time.monotonic() - ends[-1]
    timed = ends[len(ends) // 3 :]  # The first updates pay for compiling.
    speed = (len(timed) - 1) / max(timed[-1] - timed[0], 1e-9)
    seconds = (course.steps - hardest_updates) / speed + hardest_updates * (hardest[-1] - hardest[-2])
    seconds += math.ceil(course.steps / course.leg_steps) * end_of_leg
    job.report[TRIAL] = {
        "cards": cards.names,
        "gpu_memory_mb": cards.peak_mb,
        "updates_per_second": speed,
        "may_stop_early": course.patience is not None,
        "hours": seconds / 3600,
    }
