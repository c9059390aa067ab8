"""Translate a dev or test corpus with a public model."""

from corpusmill.core.steps.job import run
from corpusmill.translation.public.jobs import predict

if __name__ == "__main__":
    run(predict)
