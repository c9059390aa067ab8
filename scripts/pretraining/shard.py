"""Write one shard of training records."""

from corpusmill.core.job import Job, run
from corpusmill.pretraining.data_settings import Instances, Sharding
from corpusmill.pretraining.shards import write_shard


def main(job: Job) -> None:
    write_shard(job, job.settings(Instances), job.settings(Sharding))


if __name__ == "__main__":
    run(main)
