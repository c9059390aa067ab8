"""Train one model of the chain with Marian."""

from corpusmill.core.job import run
from corpusmill.translation.training import train

if __name__ == "__main__":
    run(train)
