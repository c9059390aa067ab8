"""Give each evaluation record the values of the documents that it is cut from."""

from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.grouping.values import spread_columns
from corpusmill.pretraining.data.plain_settings import plain_settings
from corpusmill.pretraining.data.shards import write_evaluation_records


def main(job: Job) -> None:
    # The cuts and the masks draw from one stream, so only making the records again gives the same cuts.
    spread_columns(job, write_evaluation_records(job, plain_settings(job), job.scratch / "records"))


if __name__ == "__main__":
    run(main)
