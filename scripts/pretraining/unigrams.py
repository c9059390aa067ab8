"""Add up the parts' counts of each piece."""

from corpusmill.core.steps.job import Job, run
from corpusmill.pretraining.data.unigrams import sum_unigrams


def main(job: Job) -> None:
    sum_unigrams(job)


if __name__ == "__main__":
    run(main)
