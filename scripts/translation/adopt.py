"""Check and copy a user's own Marian model."""

from corpusmill.core.steps.job import run
from corpusmill.translation.model.existing import adopt

if __name__ == "__main__":
    run(adopt)
