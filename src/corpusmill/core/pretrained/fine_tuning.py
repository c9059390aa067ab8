"""Fine-tuning in legs. PyTorch is loaded late, since a job that only publishes does not need it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from corpusmill.core.pretrained.rows import Rows
from corpusmill.core.pretrained.settings import Tuning
from corpusmill.core.steps.job import Job
from corpusmill.core.training.legs import Goal, Trainer, train_in_legs

if TYPE_CHECKING:
    from corpusmill.core.pretrained.runtime import Runtime
    from corpusmill.core.pretrained.tuner import Objective


def fine_tune(
    job: Job, goal: Goal, open_objective: Callable[["Runtime"], "Objective"], kind: type[Tuning] = Tuning
) -> None:
    settings, train = job.settings(kind), Rows(job.input("train"))

    def open_trainer(state: Path | None) -> Trainer:
        from corpusmill.core.pretrained.tuner import Tuner

        return Tuner(job, settings, open_objective, train, state)

    steps = settings.updates(job.setting("steps"), len(train))
    if idle := settings.idle_end(steps):  # Only now is it known how many updates `epochs` are.
        job.say(f"Warning: {idle}")
    train_in_legs(job, goal, open_trainer, steps)
