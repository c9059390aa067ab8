"""Check a public model, and work out its prompt and language codes."""

from corpusmill.core.steps.job import run
from corpusmill.translation.public.jobs import check

if __name__ == "__main__":
    run(check)
