"""Tokenise a part of the training documents, and scatter its rows over the shards."""

from corpusmill.core.job import Job, run
from corpusmill.pretraining.cutting import cut_part
from corpusmill.pretraining.data_settings import Cutting, Sharding


def main(job: Job) -> None:
    cut_part(job, job.settings(Cutting), job.settings(Sharding))


if __name__ == "__main__":
    run(main)
