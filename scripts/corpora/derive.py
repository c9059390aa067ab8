"""Make a corpus of others: through the user's code, the filters, a sample and a split."""

from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.derived.deriving import derive_corpus
from corpusmill.corpora.derived.settings import Derivation


def main(job: Job) -> None:
    derive_corpus(job, job.settings(Derivation))


if __name__ == "__main__":
    run(main)
