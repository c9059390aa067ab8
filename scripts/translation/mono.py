"""Clean and deduplicate one language's monolingual text."""

from corpusmill.core.job import Job, run
from corpusmill.translation.data import write_monolingual
from corpusmill.translation.settings import Cleaning


def main(job: Job) -> None:
    write_monolingual(job, job.settings(Cleaning), job.setting("language"))


if __name__ == "__main__":
    run(main)
