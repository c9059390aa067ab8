"""Score a retriever, and BM25 beside it."""

from corpusmill.core.scoring.scores import score_predictions
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.retrieval.scoring import measure


def main(job: Job) -> None:
    score_predictions(job, lambda rows: measure(job, rows))


if __name__ == "__main__":
    run(main)
