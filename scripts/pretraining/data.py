"""Drop duplicate and leaked training documents."""

from corpusmill.core.steps.job import Job, run
from corpusmill.pretraining.data.documents import select_documents


def main(job: Job) -> None:
    select_documents(job)


if __name__ == "__main__":
    run(main)
