"""Learn which pieces translate which."""

from functools import partial

from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once
from corpusmill.translation.data.alignments import write_shortlist


def main(job: Job) -> None:
    make_once(job, "shortlist", partial(write_shortlist, job))


if __name__ == "__main__":
    run(main)
