"""Clean and deduplicate one language's monolingual text."""

from corpusmill.core.job import Job, run
from corpusmill.corpora.filter_settings import ModelFilters
from corpusmill.translation.data import write_monolingual


def main(job: Job) -> None:
    write_monolingual(job, job.settings(ModelFilters), job.setting("language"))


if __name__ == "__main__":
    run(main)
