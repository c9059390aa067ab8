"""Cut documents into blocks for the inverse cloze task."""

from corpusmill.core.steps.job import run
from corpusmill.tasks.retrieval.blocking import write_blocks as main

if __name__ == "__main__":
    run(main)
