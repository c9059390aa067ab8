"""Embed one shard of the passages."""

from pathlib import Path

from corpusmill.core.hub import model_folder
from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once
from corpusmill.tasks.retrieval.settings import Embedding


def main(job: Job) -> None:
    folder = model_folder(job)

    def embed(path: Path) -> None:
        from corpusmill.core.pretrained.runtime import start_torch
        from corpusmill.tasks.retrieval.encoder import BiEncoder
        from corpusmill.tasks.retrieval.index import write_shard

        write_shard(job, BiEncoder(folder, job.settings(Embedding), start_torch(job)), path)

    make_once(job, "vectors", embed)


if __name__ == "__main__":
    run(main)
