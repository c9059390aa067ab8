"""Learn which words translate which, in both directions."""

from functools import partial

from corpusmill.core.steps.job import Job, run
from corpusmill.core.steps.reuse import make_once
from corpusmill.translation.data.alignments import learn_lexicons


def main(job: Job) -> None:
    make_once(job, "lexicons", partial(learn_lexicons, job))


if __name__ == "__main__":
    run(main)
