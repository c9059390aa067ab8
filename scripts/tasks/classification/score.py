"""Score the predicted labels."""

from collections.abc import Iterator
from typing import Any

from corpusmill.core.io.files import read_json_lines
from corpusmill.core.scoring.scorers import Facts, Scorer
from corpusmill.core.scoring.scores import Measurement, Predictions
from corpusmill.core.steps.job import Job, run
from corpusmill.tasks.classification.scoring import commonest_label, measure


def facts(job: Job) -> Facts:
    return {"majority": commonest_label(read_json_lines(job.input("train"))) if job.inputs("train") else None}


def measured(job: Job, rows: Predictions, majority: Any) -> Iterator[Measurement]:
    macro_f1 = job.plan["settings"].get("macro_f1", False)
    return measure(rows, job.setting("task"), job.setting("seq_length"), majority, macro_f1)


SCORER = Scorer(measured, facts, reads=("train",), pool=True)

if __name__ == "__main__":
    run(SCORER.main)
