"""Score each model's translations."""

from corpusmill.core.scoring.scores import score_predictions
from corpusmill.core.steps.job import Job, run
from corpusmill.translation.evaluate.scoring import measure


def main(job: Job) -> None:
    systems = iter(job.setting("systems"))  # One for each file of predictions, in their order.
    score_predictions(job, lambda rows: measure(rows, **next(systems)))


if __name__ == "__main__":
    run(main)
