"""Compute the training features."""

from corpusmill.core.job import Job, run
from corpusmill.speech.data import read_manifest
from corpusmill.speech.data_settings import Features
from corpusmill.speech.features import write_features


def main(job: Job) -> None:
    utterances = read_manifest(job.input("manifest"))
    job.count(utterances=write_features(utterances, job.output("features"), job.settings(Features)))


if __name__ == "__main__":
    run(main)
