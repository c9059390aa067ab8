"""Score the masked-word predictions."""

from corpusmill.core.files import read_json
from corpusmill.core.job import Job, run
from corpusmill.core.scores import score_predictions
from corpusmill.pretraining.scoring import measure


def main(job: Job) -> None:
    counts = read_json(job.input("unigrams"))
    score_predictions(job, lambda rows: measure(rows, counts))


if __name__ == "__main__":
    run(main)
