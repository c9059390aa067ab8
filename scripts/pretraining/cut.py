"""Tokenise a part of the training documents, and scatter its rows over the shards."""

from corpusmill.core.steps.job import Job, run
from corpusmill.pretraining.data.cutting import cut_part
from corpusmill.pretraining.data.plain_settings import plain_settings


def main(job: Job) -> None:
    cut_part(job, plain_settings(job))


if __name__ == "__main__":
    run(main)
