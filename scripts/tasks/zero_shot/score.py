"""Score a causal model's losses and guesses."""

from corpusmill.core.hub import model_folder
from corpusmill.core.scoring.scores import score_predictions
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.folders import check_model
from corpusmill.tasks.zero_shot.scoring import measure
from corpusmill.tasks.zero_shot.settings import zero_shot_settings


def main(job: Job) -> None:
    settings = zero_shot_settings(job)
    length = check_model(model_folder(job), settings.needs)
    score_predictions(job, lambda rows: measure(rows, settings, length))


if __name__ == "__main__":
    run(main)
