"""Take another system's ranked passages for a dev or test corpus."""

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.outputs.lines import hits


def main(job: Job) -> None:
    job.count(hits=write_json_lines(job.output("hits"), hits(job)))


if __name__ == "__main__":
    run(main)
