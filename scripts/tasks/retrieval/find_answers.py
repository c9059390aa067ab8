"""Mark the retrieved passages that hold an answer."""

from corpusmill.core.io.files import read_json_lines, write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.records import read_records
from corpusmill.tasks.retrieval.answers import judge


def main(job: Job) -> None:
    questions = list(read_json_lines(job.input("questions")))
    hits = {key: list(read_json_lines(job.input(key))) for key in ("dense", "bm25") if job.inputs(key)}
    passages = (record.data for record in read_records(job.input("passages")))
    rows = judge(questions, hits, passages, job.setting("match"))
    job.count(predictions=write_json_lines(job.output("predictions"), rows))


if __name__ == "__main__":
    run(main)
