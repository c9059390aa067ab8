"""Rank each question's positive in its pool."""

from corpusmill.core.hub import model_folder
from corpusmill.core.io.files import read_json_lines, write_json_lines
from corpusmill.core.pretrained.runtime import start_torch
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.retrieval.encoder import BiEncoder
from corpusmill.tasks.retrieval.objective import dense_ranks
from corpusmill.tasks.retrieval.pools import Pooled
from corpusmill.tasks.retrieval.settings import Ranking


def main(job: Job) -> None:
    settings = job.settings(Ranking)
    pooled = Pooled(list(read_json_lines(job.input("examples"))), settings)
    ranks = dense_ranks(BiEncoder(model_folder(job), settings, start_torch(job)), pooled)
    if job.rank == 0:
        job.count(predictions=write_json_lines(job.output("predictions"), pooled.beside_bm25(ranks)))


if __name__ == "__main__":
    run(main)
