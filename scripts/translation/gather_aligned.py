"""Join the shards of aligned text, less the pairs without a sound alignment."""

from corpusmill.core.steps.job import run
from corpusmill.translation.data.alignments import gather_aligned

if __name__ == "__main__":
    run(gather_aligned)
