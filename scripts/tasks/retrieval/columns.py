"""Give each of ICT's blocks the values of the document that it is cut from."""

from corpusmill.core.io.files import read_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.grouping.values import spread_columns
from corpusmill.corpora.records import read_records
from corpusmill.tasks.retrieval.data import origins


def main(job: Job) -> None:
    spread_columns(job, origins(read_json_lines(job.input("blocks")), read_records(job.input("records"))))


if __name__ == "__main__":
    run(main)
