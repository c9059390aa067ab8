"""Align the words of a shard of pairs."""

from functools import partial

from corpusmill.core.job import Job, run
from corpusmill.core.reuse import make_once
from corpusmill.translation.alignments import align_shard


def main(job: Job) -> None:
    make_once(job, "alignments", partial(align_shard, job))


if __name__ == "__main__":
    run(main)
