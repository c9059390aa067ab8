"""Join the shards in which a corpus was read into its records and its ledger."""

from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.settings import Reading
from corpusmill.corpora.shards import join_shards


def main(job: Job) -> None:
    join_shards(job, job.settings(Reading))


if __name__ == "__main__":
    run(main)
