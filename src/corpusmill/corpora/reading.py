"""Read one corpus, and account for it."""

from itertools import chain

from corpusmill.core.job import Job
from corpusmill.corpora.ledger import account
from corpusmill.corpora.records import write_records
from corpusmill.corpora.settings import Reading
from corpusmill.corpora.steps import reader


def read_corpus(job: Job, settings: Reading) -> None:
    read = reader(settings.format).read
    if settings.format == "parallel":
        entries = read(
            {language: job.raw(language) for language in job.setting("languages")}, settings.encoding
        )
    else:
        more = [job.setting("languages")] if settings.format == "tsv" else []
        entries = chain.from_iterable(read(file, settings.encoding, *more) for file in job.raw("files"))
    files = [str(file) for side in job.plan["raw"] for file in job.raw(side)]
    kept = account(
        job,
        entries,
        what=", ".join(files) if len(files) <= 2 else f"{files[0]} and {len(files) - 1} more files",
        remedy=f"Check that this is a `{settings.format}` corpus.",
        max_dropped=settings.max_dropped,
        lines=lambda record: 1 + record.data.get("text", "").count("\n"),
    )
    write_records(job.output("records"), kept)
