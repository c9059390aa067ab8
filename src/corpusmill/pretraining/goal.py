"""Which leg of pretraining has the best model."""

from collections.abc import Sequence
from dataclasses import dataclass

from corpusmill.core.scoring.comparing import lower_is_better
from corpusmill.core.steps.job import Job
from corpusmill.core.training.checkpoints import Leg
from corpusmill.core.training.legs import Goal
from corpusmill.pretraining.choosing import Choosing
from corpusmill.pretraining.data.settings import LongPhase


@dataclass(frozen=True)
class LastPhaseGoal(Goal):
    """Once long records have begun, only their legs count: an earlier model lacks the later positions."""

    short_steps: int

    def best(self, legs: Sequence[Leg]) -> int:
        first = self._first(legs)
        return first + super().best(legs[first:])

    def stalled(self, legs: Sequence[Leg]) -> int:
        return super().stalled(legs[self._first(legs) :])

    def _first(self, legs: Sequence[Leg]) -> int:
        return next((index for index, leg in enumerate(legs) if leg.step > self.short_steps), 0)


def short_steps(job: Job) -> int | None:
    return job.settings(LongPhase).short_steps(job.setting("decay_steps"))


def goal_of(job: Job) -> Goal:
    metric = job.settings(Choosing).chosen_by
    return LastPhaseGoal(metric, not lower_is_better(metric), short_steps=short_steps(job) or 0)
