"""Train one model of the chain with Marian."""

from corpusmill.core.steps.job import run
from corpusmill.translation.model.training import train

if __name__ == "__main__":
    run(train)
