"""Align the words of a shard of pairs."""

from functools import partial

from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once
from corpusmill.translation.data.alignments import align_shard


def main(job: Job) -> None:
    make_once(job, "alignments", partial(align_shard, job))


if __name__ == "__main__":
    run(main)
