"""Score a causal model's losses and guesses."""

from collections.abc import Iterator

from corpusmill.core.hub import model_folder
from corpusmill.core.scoring.scorers import Facts, Scorer, is_of_outputs
from corpusmill.core.scoring.scores import Measurement, Predictions
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.folders import check_model
from corpusmill.tasks.zero_shot.scoring import measure
from corpusmill.tasks.zero_shot.settings import zero_shot_settings


def facts(job: Job) -> Facts:
    if is_of_outputs(job):
        return {"length": 0}
    return {"length": check_model(model_folder(job), zero_shot_settings(job).needs)}


def measured(job: Job, rows: Predictions, length: int) -> Iterator[Measurement]:
    return measure(rows, zero_shot_settings(job), length)


SCORER = Scorer(measured, facts, reads=("model",))

if __name__ == "__main__":
    run(SCORER.main)
