"""Learn a SentencePiece vocabulary."""

from corpusmill.core.job import Job, run
from corpusmill.translation.settings import Vocabulary
from corpusmill.translation.vocab import count_pieces, train_vocabulary


def main(job: Job) -> None:
    columns, cjk, vocab = job.setting("columns"), job.setting("cjk"), job.output("vocab")
    vocab.write_bytes(train_vocabulary(job.input("train"), columns, cjk, job.settings(Vocabulary)))
    job.count(pieces=count_pieces(vocab))


if __name__ == "__main__":
    run(main)
