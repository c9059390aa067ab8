"""Translate a shard of target-language text with a public backward model."""

from functools import partial

from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once
from corpusmill.translation.public.jobs import back_translate


def main(job: Job) -> None:
    make_once(job, "decoded", partial(back_translate, job))


if __name__ == "__main__":
    run(main)
