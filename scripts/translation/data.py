"""Clean and deduplicate the training pairs."""

from corpusmill.core.steps.job import Job, run
from corpusmill.translation.data.cleaning import write_training_pairs
from corpusmill.translation.settings import Cleaning


def main(job: Job) -> None:
    write_training_pairs(job, job.settings(Cleaning))


if __name__ == "__main__":
    run(main)
