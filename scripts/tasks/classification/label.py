"""Label the lines given to `corpusmill predict`."""

from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.classification.predicting import label_lines


def main(job: Job) -> None:
    write_json_lines(job.output("labels"), label_lines(job))


if __name__ == "__main__":
    run(main)
