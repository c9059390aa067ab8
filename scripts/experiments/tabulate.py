"""Write an experiment's tables."""

from corpusmill.core.steps.job import Job, run
from corpusmill.workflow.experiments.files import experiment_files


def main(job: Job) -> None:
    for output, text in experiment_files(job.plan, job.results).items():
        job.output(output).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    run(main)
