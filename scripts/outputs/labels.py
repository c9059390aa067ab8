"""Take another system's labels for a dev or test corpus."""

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.outputs.lines import labelled


def main(job: Job) -> None:
    job.count(predictions=write_json_lines(job.output("predictions"), labelled(job)))


if __name__ == "__main__":
    run(main)
