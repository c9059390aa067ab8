"""Label a dev or test corpus."""

from corpusmill.core.steps.job import run
from corpusmill.tasks.classification.predicting import label_corpus

if __name__ == "__main__":
    run(label_corpus)
