"""What a scoring script declares as `SCORER`, so that its step and an audit score by the same code."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from corpusmill.core.scoring.baselines import BASELINE
from corpusmill.core.scoring.comparing import of_the_scorer
from corpusmill.core.scoring.scores import Measure, Measurement, Score, score_predictions, scores_of
from corpusmill.core.steps.job import Job

Facts = dict[str, Any]
"""The little that a scorer takes from training data or a model, such as the commonest label. It is JSON."""


def _no_facts(job: Job) -> Facts:
    return {}


@dataclass(frozen=True)
class Scorer:
    measure: Callable[..., Iterable[Measurement]]
    """It gets the job, one file's predictions and, by name, each fact. It opens no file."""
    facts: Callable[[Job], Facts] = _no_facts
    """An export keeps them in place of the files that they are from."""
    reads: Sequence[str] = ()
    """The keys of the inputs and raw files that `facts` opens."""
    pool: bool = False
    """A split that has several scored corpora is also scored as one."""
    per_file: str | None = None
    """A setting with an item for each file of predictions. `measure` gets that item's keys too."""

    def main(self, job: Job) -> None:
        score_predictions(job, self._measuring(job, self.facts(job)), self.pool, self._per_file(job))

    def scores(self, job: Job, facts: Facts) -> list[Score]:
        """Nothing is written."""
        return scores_of(job, self._measuring(job, facts), self.pool, self._per_file(job))

    def _per_file(self, job: Job) -> Sequence[dict[str, Any]]:
        return job.setting(self.per_file) if self.per_file else ()

    def _measuring(self, job: Job, facts: Facts) -> Measure:
        measure = partial(self.measure, job, **facts)
        if not is_of_outputs(job):
            return measure
        return lambda rows, **more: map(_of_outputs, measure(rows, **more))


def is_of_outputs(job: Job) -> bool:
    """Whether a scoring step has another system's outputs, and no model."""
    return bool(job.plan["settings"].get("outputs"))


def _of_outputs(measurement: Measurement) -> Measurement:
    """Nothing is known of how that system gave its answers, so its signature says nothing of it."""
    if measurement.model.startswith(BASELINE):
        return measurement
    return replace(measurement, model="outputs", signature="|".join(of_the_scorer(measurement.signature)))
