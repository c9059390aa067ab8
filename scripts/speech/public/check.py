"""Describe a public speech model, and check it against its entry."""

from corpusmill.core.steps.job import run
from corpusmill.speech.public.checking import check_model

if __name__ == "__main__":
    run(check_model)
