"""Estimate a language model from corpora of the config."""

import os
from collections.abc import Iterable
from pathlib import Path

from corpusmill.core.steps.job import Job, run


def leaked_rows(job: Job, text: Iterable[str], corpus: Path) -> list[int]:
    """The audit finds it here, by this name."""
    from corpusmill.speech.evaluate import estimating

    return estimating.leaked_rows(job, text, corpus)


def main(job: Job) -> None:
    os.environ["TQDM_DISABLE"] = "1"  # Before the estimator is imported, or its bars would fill the log.
    from corpusmill.speech.evaluate.estimating import estimate_language_model

    estimate_language_model(job)


if __name__ == "__main__":
    run(main)
