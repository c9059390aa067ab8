"""Translate a shard of source-language text with a public teacher."""

from functools import partial

from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once
from corpusmill.translation.public.jobs import distill


def main(job: Job) -> None:
    make_once(job, "decoded", partial(distill, job))


if __name__ == "__main__":
    run(main)
