"""Check and copy a user's own Marian model."""

from corpusmill.core.job import run
from corpusmill.translation.existing import adopt

if __name__ == "__main__":
    run(adopt)
