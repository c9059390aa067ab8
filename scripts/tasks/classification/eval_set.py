"""Write the examples of a dev or test corpus, unfiltered."""

from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.classification.data import write_evaluation_examples


def main(job: Job) -> None:
    write_evaluation_examples(job, job.setting("needs_labels"))


if __name__ == "__main__":
    run(main)
