"""Learn the SentencePiece vocabulary."""

from corpusmill.core.job import Job, run
from corpusmill.translation.settings import Vocabulary
from corpusmill.translation.vocab import train_vocabulary


def main(job: Job) -> None:
    job.count(pieces=train_vocabulary(job.input("train"), job.output("vocab"), job.settings(Vocabulary)))


if __name__ == "__main__":
    run(main)
