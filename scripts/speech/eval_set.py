"""Write the manifest and the features of a dev or test corpus, unfiltered."""

from collections.abc import Iterator
from typing import Any

from corpusmill.core.job import Job, run
from corpusmill.corpora.records import read_records
from corpusmill.speech.data_settings import Features, Spelling
from corpusmill.speech.features import write_features
from corpusmill.speech.manifests import normalised, write_manifest


def main(job: Job) -> None:
    def rows() -> Iterator[dict[str, Any]]:
        labels = job.settings(Spelling).given_labels()
        return (record.data for record in normalised(read_records(job.input("records")), labels))

    write_manifest(job, "manifest", rows())
    job.count(utterances=write_features(rows(), job.output("features"), job.settings(Features)))


if __name__ == "__main__":
    run(main)
