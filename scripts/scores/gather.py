"""Join every model's scores into one table."""

from corpusmill.core.scoring.scores import read_scores, write_scores
from corpusmill.core.steps.job import Job, run


def main(job: Job) -> None:
    scores = [score for table in job.inputs("scores") for score in read_scores(table)]
    write_scores(job.output("scores"), scores)
    job.count(scores=len(scores))


if __name__ == "__main__":
    run(main)
