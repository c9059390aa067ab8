"""Score the predicted labels."""

from corpusmill.core.io.files import read_json_lines
from corpusmill.core.scoring.scores import score_predictions
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.classification.scoring import commonest_label, measure


def main(job: Job) -> None:
    majority = commonest_label(read_json_lines(job.input("train"))) if job.inputs("train") else None
    task, seq_length = job.setting("task"), job.setting("seq_length")
    score_predictions(job, lambda rows: measure(rows, task, seq_length, majority), pool=True)


if __name__ == "__main__":
    run(main)
