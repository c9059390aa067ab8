"""Find each question's nearest passages in all shards."""

from corpusmill.core.hub import model_folder
from corpusmill.core.io.files import read_json_lines, write_json_lines
from corpusmill.core.pretrained.runtime import start_torch
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.retrieval.encoder import BiEncoder
from corpusmill.tasks.retrieval.index import search
from corpusmill.tasks.retrieval.settings import Searching


def main(job: Job) -> None:
    settings, runtime = job.settings(Searching), start_torch(job)
    encoder = BiEncoder(model_folder(job), settings, runtime)
    questions = encoder.questions([row["question"] for row in read_json_lines(job.input("questions"))])
    gpu = runtime.device if settings.faiss_use_gpu else None
    hits = search(
        encoder.embed("question", questions), job.inputs("index"), settings.faiss_topk_retrievals, gpu
    )
    job.count(questions=write_json_lines(job.output("hits"), hits.rows()))


if __name__ == "__main__":
    run(main)
