"""Translate a dev or test corpus."""

from corpusmill.core.steps.job import Job, run
from corpusmill.translation.evaluate.decoding import decode, predict
from corpusmill.translation.model.marian import Marian
from corpusmill.translation.roles import Decoding


def main(job: Job) -> None:
    marian, settings = Marian.of(job), job.settings(Decoding)
    predict(job, lambda sources: decode(marian, job.inputs("model"), settings, sources, job.scratch))


if __name__ == "__main__":
    run(main)
