"""Clean and deduplicate one language's monolingual text."""

from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.filters.settings import ModelFilters
from corpusmill.translation.data.cleaning import write_monolingual


def main(job: Job) -> None:
    write_monolingual(job, job.settings(ModelFilters), job.setting("language"))


if __name__ == "__main__":
    run(main)
