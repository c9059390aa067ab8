"""Translate a dev or test corpus with CTranslate2."""

from functools import partial

from corpusmill.core.steps.job import Job, run
from corpusmill.translation.evaluate.decoding import predict
from corpusmill.translation.export.ctranslate import translate
from corpusmill.translation.model.marian import Marian
from corpusmill.translation.roles import Decoding


def main(job: Job) -> None:
    predict(job, partial(translate, Marian.of(job), job.input("model"), job.settings(Decoding)))


if __name__ == "__main__":
    run(main)
