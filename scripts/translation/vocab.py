"""Learn a SentencePiece vocabulary."""

from corpusmill.core.steps.job import Job, run
from corpusmill.translation.data.vocab import count_pieces, train_vocabulary
from corpusmill.translation.settings import Vocabulary


def main(job: Job) -> None:
    columns, cjk, vocab = job.setting("columns"), job.setting("cjk"), job.output("vocab")
    tags = job.plan["settings"].get("tags", ())
    vocab.write_bytes(train_vocabulary(job.input("train"), columns, cjk, job.settings(Vocabulary), tags))
    job.count(pieces=count_pieces(vocab))


if __name__ == "__main__":
    run(main)
