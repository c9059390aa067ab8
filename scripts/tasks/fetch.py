"""Fetch a model from the Hugging Face hub."""

from corpusmill.core.hub import fetch_model
from corpusmill.core.steps.job import Job, run


def main(job: Job) -> None:
    fetch_model(job, job.setting("repository"), job.setting("revision"), job.plan["settings"].get("adapter"))


if __name__ == "__main__":
    run(main)
