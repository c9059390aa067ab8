"""Convert a public model for CTranslate2, if it can be."""

from corpusmill.core.steps.job import run
from corpusmill.translation.public.jobs import convert

if __name__ == "__main__":
    run(convert)
