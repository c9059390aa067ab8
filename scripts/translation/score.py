"""Score the translations."""

from corpusmill.core.job import Job, run
from corpusmill.core.scores import score_predictions
from corpusmill.translation.scoring import measure


def main(job: Job) -> None:
    score_predictions(job, lambda rows: measure(rows, job.setting("trg"), job.setting("beam_size")))


if __name__ == "__main__":
    run(main)
