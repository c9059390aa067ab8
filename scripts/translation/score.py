"""Score each model's translations."""

from corpusmill.core.scoring.scorers import Scorer
from corpusmill.core.steps.job import run
from corpusmill.translation.evaluate.scoring import measure

SCORER = Scorer(lambda job, rows, **system: measure(rows, **system), per_file="systems")

if __name__ == "__main__":
    run(SCORER.main)
