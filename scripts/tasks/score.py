"""Score the predicted labels."""

from corpusmill.core.job import Job, run
from corpusmill.core.scores import score_predictions
from corpusmill.tasks.scoring import commonest_label, measure


def main(job: Job) -> None:
    majority = commonest_label(job.input("train"))
    score_predictions(job, lambda rows: measure(rows, majority, job.setting("seq_length")))


if __name__ == "__main__":
    run(main)
