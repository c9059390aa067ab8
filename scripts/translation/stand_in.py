"""In a trial, the first pairs of each corpus stand in for what a trained model would have translated."""

from corpusmill.core.steps.job import Job, run
from corpusmill.corpora.sizes import Sizes
from corpusmill.translation.data.shards import read_text, write_text

PAIRS = 20_000


def main(job: Job) -> None:
    sizes = Sizes(job)
    numbered = sizes.reading(map(enumerate, sizes.blocks(read_text(job.input("train")))))
    write_text(job.output("pairs"), sizes.keeping(pair for number, pair in numbered if number < PAIRS))


if __name__ == "__main__":
    run(main)
