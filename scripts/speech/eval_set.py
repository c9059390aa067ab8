"""Compute the features of a dev or test corpus, unfiltered."""

from corpusmill.core.job import Job, run
from corpusmill.corpora.records import read_records
from corpusmill.speech.data_settings import Features
from corpusmill.speech.features import write_features


def main(job: Job) -> None:
    utterances = (record.data for record in read_records(job.input("records")))
    job.count(utterances=write_features(utterances, job.output("features"), job.settings(Features)))


if __name__ == "__main__":
    run(main)
