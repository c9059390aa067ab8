"""The training documents, and their sentences."""

import re

from corpusmill.core.errors import UserError
from corpusmill.core.job import Job
from corpusmill.corpora.filters import fold, training_records
from corpusmill.corpora.records import write_records

SENTENCE_END = re.compile(r"""[.!?]["'\u201d\u2019)\]]* (?=["'\u201c(\[]? ?(\w))|[\u3002\uff01\uff1f]""")


def sentences(text: str) -> list[str]:
    """Cut at line ends, and at a stop that a capital follows. A wrong cut only moves a segment's edge."""

    def cut(end: re.Match[str]) -> str:
        return end[0] + "\n" if end[1] is None or not (end[1].islower() or end[1].isdigit()) else end[0]

    return [sentence for line in SENTENCE_END.sub(cut, text).split("\n") if (sentence := line.strip())]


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
