"""The training documents."""

from corpusmill.core.errors import UserError
from corpusmill.core.job import Job
from corpusmill.corpora.filters import fold, training_records
from corpusmill.corpora.records import write_records


def select_documents(job: Job) -> None:
    kept = training_records(
        job, [], leaked_by=lambda data: fold(data["text"]), duplicate_by=lambda data: str(data["text"])
    )
    write_records(job.output("documents"), kept)
    if job.report["counts"]["kept"] < 2:
        raise UserError(
            "The training data is a single document, and next-sentence pairs need at least two. "
            "In a `text` corpus, put a blank line between documents."
        )
