"""Export the student in 8 bits, with its shortlist."""

from corpusmill.core.steps.job import run
from corpusmill.translation.export.int8 import export_int8

if __name__ == "__main__":
    run(export_int8)
