"""Score the transcripts."""

from corpusmill.core.job import Job, run
from corpusmill.core.scores import score_predictions
from corpusmill.speech.scoring import commonest_transcript, measure


def main(job: Job) -> None:
    constant = commonest_transcript(job.input("manifest"))
    score_predictions(job, lambda rows: measure(rows, constant))


if __name__ == "__main__":
    run(main)
