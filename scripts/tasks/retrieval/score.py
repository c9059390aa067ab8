"""Score a retriever, and BM25 beside it."""

from corpusmill.core.scoring.scorers import Scorer
from corpusmill.core.steps.job import run
from corpusmill.tasks.retrieval.scoring import described, measure

SCORER = Scorer(measure, lambda job: {"retriever": described(job)}, reads=("model",))

if __name__ == "__main__":
    run(SCORER.main)
