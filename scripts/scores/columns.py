"""Write each record's values in the columns of `score_by`."""

from corpusmill.core.steps.job import run
from corpusmill.corpora.grouping.values import write_columns

if __name__ == "__main__":
    run(write_columns)
