"""Write one shard of training records."""

from corpusmill.core.steps.job import Job, run
from corpusmill.pretraining.data.plain_settings import plain_settings
from corpusmill.pretraining.data.shards import write_shard


def main(job: Job) -> None:
    write_shard(job, plain_settings(job))


if __name__ == "__main__":
    run(main)
