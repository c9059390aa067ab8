"""Take one part out of a corpus that was split."""

from corpusmill.core.steps.job import run
from corpusmill.corpora.derived.deriving import write_part

if __name__ == "__main__":
    run(write_part)
