"""Join a user's prepared files into a trainer's TSV."""

from corpusmill.core.steps.job import run
from corpusmill.translation.data.prepared import join_prepared

if __name__ == "__main__":
    run(join_prepared)
