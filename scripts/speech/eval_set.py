"""Compute the features of a dev or test corpus, unfiltered."""

from corpusmill.core.job import Job, run
from corpusmill.corpora.records import read_records
from corpusmill.speech.data_settings import Features, Spelling
from corpusmill.speech.features import write_features
from corpusmill.speech.transcripts import normalise


def main(job: Job) -> None:
    labels = job.settings(Spelling).given_labels()
    rows = (record.data for record in read_records(job.input("records")))
    utterances = (row | {"text": normalise(row["text"], labels)} for row in rows)
    job.count(utterances=write_features(utterances, job.output("features"), job.settings(Features)))


if __name__ == "__main__":
    run(main)
