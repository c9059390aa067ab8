"""Write one shard of training records."""

from corpusmill.core.job import Job, run
from corpusmill.pretraining.data_settings import Masking
from corpusmill.pretraining.shards import write_shard


def main(job: Job) -> None:
    write_shard(job, job.settings(Masking))


if __name__ == "__main__":
    run(main)
