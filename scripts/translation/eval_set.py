"""Write a dev or test corpus as TSV, unfiltered."""

from corpusmill.core.steps.job import Job, run
from corpusmill.translation.data.cleaning import write_evaluation_pairs
from corpusmill.translation.settings import Languages


def main(job: Job) -> None:
    write_evaluation_pairs(job, job.settings(Languages))


if __name__ == "__main__":
    run(main)
