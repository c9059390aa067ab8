"""Score the predictions."""

from corpusmill.core.files import read_json
from corpusmill.core.job import Job, run
from corpusmill.core.scores import score_predictions
from corpusmill.pretraining.data_settings import ModelType
from corpusmill.pretraining.scoring import measure


def main(job: Job) -> None:
    counts, model_type = read_json(job.input("unigrams")), job.settings(ModelType).model_type
    score_predictions(job, lambda rows: measure(rows, counts, model_type))


if __name__ == "__main__":
    run(main)
