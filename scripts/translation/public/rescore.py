"""Score a shard of the teachers' translations with a public backward model."""

from functools import partial

from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once
from corpusmill.translation.public.jobs import rescore


def main(job: Job) -> None:
    make_once(job, "scores", partial(rescore, job))


if __name__ == "__main__":
    run(main)
