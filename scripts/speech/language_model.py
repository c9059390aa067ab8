"""Check an ARPA language model, and rewrite it for the beam search."""

from corpusmill.core.steps.job import Job, run
from corpusmill.speech.evaluate.language_model import prepare_language_model


def main(job: Job) -> None:
    prepare_language_model(job)


if __name__ == "__main__":
    run(main)
