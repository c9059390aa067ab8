"""Read a raw corpus into records and a ledger."""

from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.reading import read_corpus
from corpusmill.corpora.settings import Reading


def main(job: Job) -> None:
    read_corpus(job, job.settings(Reading))


if __name__ == "__main__":
    run(main)
