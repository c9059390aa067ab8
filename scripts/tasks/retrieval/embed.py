"""Embed one shard of the passages."""

from corpusmill.core.job import Job, run
from corpusmill.tasks.retrieval.encoder import BiEncoder
from corpusmill.tasks.retrieval.index import write_shard
from corpusmill.tasks.retrieval.settings import Embedding
from corpusmill.tasks.runtime import start_torch
from corpusmill.tasks.sources import model_folder


def main(job: Job) -> None:
    write_shard(job, BiEncoder(model_folder(job), job.settings(Embedding), start_torch(job)))


if __name__ == "__main__":
    run(main)
