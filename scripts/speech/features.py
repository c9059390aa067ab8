"""Compute a shard of the training features."""

from corpusmill.core.steps.job import Job, run
from corpusmill.speech.data.features import write_features
from corpusmill.speech.data.manifests import read_shard
from corpusmill.speech.data.settings import Features, Speeds


def main(job: Job) -> None:
    utterances = read_shard(job.input("manifest"), job.setting("shard"), job.setting("shards"))
    settings, speeds = job.settings(Features), job.settings(Speeds).speeds
    job.count(utterances=write_features(utterances, job.output("features"), settings, speeds))


if __name__ == "__main__":
    run(main)
