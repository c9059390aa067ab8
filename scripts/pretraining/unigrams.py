"""Add up the parts' counts of each piece."""

from corpusmill.core.job import Job, run
from corpusmill.pretraining.unigrams import sum_unigrams


def main(job: Job) -> None:
    sum_unigrams(job)


if __name__ == "__main__":
    run(main)
