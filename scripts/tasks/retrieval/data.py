"""Write a retriever's training questions or documents, less leaks."""

from corpusmill.core.steps.job import run
from corpusmill.tasks.retrieval.data import write_training_examples as main

if __name__ == "__main__":
    run(main)
