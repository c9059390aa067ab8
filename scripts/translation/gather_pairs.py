"""Join the shards of translated text, less the worst."""

from corpusmill.core.steps.job import run
from corpusmill.translation.data.gathering import gather_pairs

if __name__ == "__main__":
    run(gather_pairs)
