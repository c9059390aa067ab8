"""Check the training utterances against a public model."""

from corpusmill.core.steps.job import run
from corpusmill.speech.public.checking import check_training_data

if __name__ == "__main__":
    run(check_training_data)
