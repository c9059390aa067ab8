"""Write the records of a dev or test corpus."""

from corpusmill.core.steps.job import Job, run
from corpusmill.pretraining.data.plain_settings import plain_settings
from corpusmill.pretraining.data.shards import write_evaluation_records


def main(job: Job) -> None:
    write_evaluation_records(job, plain_settings(job))


if __name__ == "__main__":
    run(main)
