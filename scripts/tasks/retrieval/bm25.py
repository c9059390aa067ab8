"""Find each question's best passages by BM25."""

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.records import read_records
from corpusmill.tasks.retrieval.bm25 import search


def main(job: Job) -> None:
    questions = [record.data["question"] for record in read_records(job.input("questions"))]
    passages = job.input("passages")
    hits = search(questions, lambda: (record.data for record in read_records(passages)), job.setting("depth"))
    job.count(questions=write_json_lines(job.output("hits"), hits.rows()))


if __name__ == "__main__":
    run(main)
