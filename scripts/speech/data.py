"""Check the training utterances against the model, and derive its labels."""

from corpusmill.core.job import Job, run
from corpusmill.speech.data import write_manifest
from corpusmill.speech.data_settings import Checking


def main(job: Job) -> None:
    write_manifest(job, job.settings(Checking))


if __name__ == "__main__":
    run(main)
