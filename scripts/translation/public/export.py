"""Export a public model to CTranslate2, in int8."""

from corpusmill.core.steps.job import run
from corpusmill.translation.public.jobs import export

if __name__ == "__main__":
    run(export)
