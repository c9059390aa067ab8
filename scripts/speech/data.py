"""Check the training utterances against the model, and derive its labels."""

from corpusmill.core.steps.job import Job, run
from corpusmill.speech.data.checking import check_training_data
from corpusmill.speech.data.settings import Checking


def main(job: Job) -> None:
    check_training_data(job, job.settings(Checking))


if __name__ == "__main__":
    run(main)
