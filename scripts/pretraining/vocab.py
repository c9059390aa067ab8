"""Check or train the WordPiece vocabulary."""

from corpusmill.core.job import Job, run
from corpusmill.pretraining.vocab import build_vocabulary


def main(job: Job) -> None:
    build_vocabulary(job)


if __name__ == "__main__":
    run(main)
