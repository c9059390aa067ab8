"""Examples as the trainer reads them."""

from functools import partial
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import write_json_lines
from corpusmill.core.steps.job import Job
from corpusmill.corpora.filters.training import fold, training_records
from corpusmill.corpora.records import Record, read_records
from corpusmill.tasks.classification.examples import LABELS, label_of, texts


def _identity(data: dict[str, Any]) -> str:
    return "\t".join(map(fold, texts(data)))


def _labelled(data: dict[str, Any]) -> str | None:
    return "unlabelled" if data["label"] is None else None


def _with_its_label(task: str, record: Record) -> Record:
    """A table's labels are checked here, where the task is known."""
    written = record.data["label"]
    label = None if written in (None, "-") else label_of(written, task)  # MNLI's mark for no consensus.
    if label is not None and label not in LABELS[task]:
        raise UserError(
            f"{record.source}: {written!r} is no label of {task}, which has "
            f"{', '.join(map(str, LABELS[task]))}. Correct the table, or map its labels with `apply`."
        )
    return record._replace(data=record.data | {"label": label})


def write_training_examples(job: Job) -> None:
    labelled = partial(_with_its_label, job.setting("task"))
    kept = training_records(job, [_labelled], leaked_by=_identity, duplicate_by=None, repair=labelled)
    write_json_lines(job.output("train"), (record.data for record in kept))


def write_evaluation_examples(job: Job, needs_labels: bool) -> None:
    records = [_with_its_label(job.setting("task"), record) for record in read_records(job.input("records"))]
    if needs_labels and (unlabelled := [record for record in records if record.data["label"] is None]):
        raise UserError(
            f"{unlabelled[0].source} has no label, so its corpus cannot choose the best model. "
            "Put it under `test` (or --test-data), and give `dev` a corpus with labels."
        )
    job.count(examples=write_json_lines(job.output("examples"), (record.data for record in records)))
