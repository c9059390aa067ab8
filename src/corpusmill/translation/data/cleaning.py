"""A model's text as Marian reads it: a sentence per line, or source, a tab and target."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import write_json_lines
from corpusmill.core.io.frames import parts_of, write_stream
from corpusmill.core.steps.job import Job
from corpusmill.corpora.batches import NO_LANGUAGE, Batch, read_batches
from corpusmill.corpora.columns import Column, Mask, rows_of
from corpusmill.corpora.filters.language_codes import base_language
from corpusmill.corpora.filters.sentences import SentenceFilters
from corpusmill.corpora.filters.settings import Filters, ModelFilters
from corpusmill.corpora.further_references import FURTHER
from corpusmill.corpora.ledger import Ledger
from corpusmill.corpora.sizes import Sizes
from corpusmill.translation.data.losses import Losses
from corpusmill.translation.data.verdicts import Verdict, following, judge, read_verdicts, write_verdicts
from corpusmill.translation.settings import Cleaning, Languages


def write_training_pairs(job: Job, settings: Cleaning) -> None:
    cleaned = _cleaned(job, settings, [settings.src, settings.trg], "The training data")
    write_stream(job.output("train"), cleaned, job.threads)


def write_monolingual(job: Job, settings: ModelFilters, language: str) -> None:
    cleaned = _cleaned(job, settings, [language], f"The monolingual text in {language}")
    write_stream(job.output("text"), cleaned, job.threads)


def filter_shard(job: Job, settings: ModelFilters, languages: Sequence[str]) -> None:
    filters = SentenceFilters(job, languages, read_batches(*job.inputs("held_out")))
    parts = parts_of(job.inputs("train"), job.setting("shard"), job.setting("shards"))

    def verdicts() -> Iterator[Verdict]:
        rows = 0
        for batch in read_batches(*parts):
            yield judge(_in_languages(batch, languages), filters, _filters_for(batch, settings))
            rows += len(batch)
        job.count(rows=rows)

    write_verdicts(job.output("verdicts"), verdicts())


def write_evaluation_pairs(job: Job, settings: Languages) -> None:
    """Unfiltered, but for the records of a multi-way set that are empty in one of these two languages."""
    text, empty, about, languages = b"", list[str](), list[dict[str, Any]](), [settings.src, settings.trg]
    for whole in read_batches(job.input("records")):
        batch = whole.only(languages)
        lacking = batch.lacking_a_side()
        text += _joined(batch, languages, ~lacking)
        empty += map(batch.source, rows_of(lacking))
        about += (
            {"tag": batch.tag, "carried": batch.carried[row] if batch.carried else {}}
            for row in rows_of(~lacking)
        )
    if "about" in job.plan["outputs"]:
        write_json_lines(job.output("about"), about)
    elif any(FURTHER in each["carried"] for each in about):
        raise UserError(
            "This corpus has several references, which its `path` does not show. Name each file in full, "
            "with its suffix .sgm or .xml, or choose one reference with `translators`."
        )
    if not text:
        raise UserError(f"No record of this corpus has both {' and '.join(languages)}. Choose another.")
    if empty:
        print(*empty, sep="\n")
        job.say(f"{len(empty):,} records lack a side, and are not scored. The log has all; first: {empty[0]}")
        job.count(empty=len(empty))
    job.output("pairs").write_bytes(text)
    job.count(pairs=text.count(b"\n"))


def _cleaned(job: Job, settings: ModelFilters, languages: Sequence[str], what: str) -> Iterator[bytes]:
    filters = SentenceFilters(job, languages, read_batches(*job.inputs("held_out")))
    verdicts = read_verdicts(job.inputs("verdicts"))
    remedy = "Check the languages, the model's limits, and that `dev` and `test` are not copies of this text."
    with Ledger(job, what=what, remedy=remedy) as ledger:
        sizes, losses = Sizes(job), Losses(job, ledger, languages)
        for batch in sizes.reading(map(read_batches, job.inputs("train"))):
            batch = _in_languages(batch, languages)
            if verdict := next(verdicts, None):
                kept = ledger.sift(batch, following(verdict, filters))
            else:
                kept = ledger.sift(batch, filters.chosen_by(_filters_for(batch, settings)))
            losses.add(len(sizes.counts) - 1, batch)
            sizes.keep(int(kept.sum()))
            yield _joined(batch, languages, kept)
        losses.refuse_over(settings.max_dropped)
        sizes.write()


def _filters_for(batch: Batch, settings: ModelFilters) -> Filters:
    """The model's, but for those that the batch's corpus sets."""
    chosen = settings.model_dump(include=set(ModelFilters.model_fields)) | dict(batch.filters)
    if "drop_wrong_language" in batch.filters:  # The corpus has seen to it, and it is slow.
        chosen["drop_wrong_language"] = False
    return Filters().model_copy(update=chosen | {"drop_empty": True})


def _in_languages(batch: Batch, languages: Sequence[str]) -> Batch:
    """A `lines` corpus need not name its language, but must not name another."""
    if len(batch.columns) > 1:
        return batch.only(languages)
    (named,), (language,) = batch.columns, languages
    if named != NO_LANGUAGE and base_language(named) != base_language(language):
        raise UserError(
            f"{batch.files[0]} is in {named}, by its corpus's `languages`, and this needs {language}. Check "
            "that `mono_src` and `mono_trg` are not swapped."
        )
    return batch.only(languages)


def _joined(batch: Batch, languages: Sequence[str], kept: Mask) -> bytes:
    """One join for the whole batch. The LF of each source then gives way to a tab."""
    columns = [batch.columns[language] for language in languages]
    if batch.tag:
        columns[0] = Column.of(f"{batch.tag} ".encode() + line if line else line for line in columns[0].lines)
    width = len(columns)
    parts = [b""] * (width * len(batch))
    for side, column in enumerate(columns):
        parts[side::width] = column.ended_lines
    for row in rows_of(~kept):
        parts[row * width : (row + 1) * width] = [b""] * width
    joined = bytearray().join(parts)
    if width == 2:
        sources, targets = (column.sizes[kept] + 1 for column in columns)
        np.frombuffer(joined, np.uint8)[np.cumsum(sources + targets) - targets - 1] = ord("\t")
    return bytes(joined)
