"""Translate a dev or test corpus."""

from corpusmill.core.job import Job, run
from corpusmill.translation.decoding import translate_pairs
from corpusmill.translation.settings import Decoding


def main(job: Job) -> None:
    translate_pairs(job, job.settings(Decoding))


if __name__ == "__main__":
    run(main)
