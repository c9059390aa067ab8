"""Drop leaked and unlabelled training examples."""

from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.classification.data import write_training_examples


def main(job: Job) -> None:
    write_training_examples(job)


if __name__ == "__main__":
    run(main)
