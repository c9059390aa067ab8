"""Deal the training documents into parts that are cut in parallel."""

from corpusmill.core.steps.job import Job, run
from corpusmill.pretraining.data.documents import deal_documents


def main(job: Job) -> None:
    deal_documents(job)


if __name__ == "__main__":
    run(main)
