"""Estimate a language model from corpora of the config."""

import os

from corpusmill.core.steps.job import Job, run


def main(job: Job) -> None:
    os.environ["TQDM_DISABLE"] = "1"  # Before the estimator is imported, or its bars would fill the log.
    from corpusmill.speech.evaluate.estimating import estimate_language_model

    estimate_language_model(job)


if __name__ == "__main__":
    run(main)
