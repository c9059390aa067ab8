"""Fetch a model from the Hugging Face hub."""

from corpusmill.core.job import Job, run
from corpusmill.tasks.sources import fetch_model


def main(job: Job) -> None:
    fetch_model(job, job.setting("repository"), job.setting("revision"))


if __name__ == "__main__":
    run(main)
