"""Check or train the WordPiece vocabulary."""

from corpusmill.core.steps.job import Job, run
from corpusmill.pretraining.data.plain_settings import plain_settings
from corpusmill.pretraining.data.vocab import build_vocabulary


def main(job: Job) -> None:
    build_vocabulary(job, plain_settings(job))


if __name__ == "__main__":
    run(main)
