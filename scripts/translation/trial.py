"""Try the user's Marian options and build."""

from corpusmill.core.steps.job import run
from corpusmill.translation.model.trial import try_options

if __name__ == "__main__":
    run(try_options)
