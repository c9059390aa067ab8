"""Write the questions or documents of a dev or test corpus."""

from corpusmill.core.steps.job import run
from corpusmill.tasks.retrieval.data import write_evaluation_examples as main

if __name__ == "__main__":
    run(main)
