"""Score the predictions."""

from corpusmill.core.io.files import read_json
from corpusmill.core.scoring.scores import score_predictions
from corpusmill.core.steps.job import Job, run
from corpusmill.pretraining.data.settings import ModelType
from corpusmill.pretraining.evaluate.scoring import measure


def main(job: Job) -> None:
    counts, model_type = read_json(job.input("unigrams")), job.settings(ModelType).model_type
    score_predictions(job, lambda rows: measure(rows, counts, model_type))


if __name__ == "__main__":
    run(main)
