"""Score the transcripts."""

from corpusmill.core.scoring.scores import score_predictions
from corpusmill.core.steps.job import Job, run
from corpusmill.speech.evaluate.scoring import commonest_transcript, describe_search, measure


def main(job: Job) -> None:
    constant = commonest_transcript(job.input("manifest")) if job.inputs("manifest") else None
    search = describe_search(job.input("search")) if job.inputs("search") else None
    score_predictions(job, lambda rows: measure(rows, constant, search))


if __name__ == "__main__":
    run(main)
