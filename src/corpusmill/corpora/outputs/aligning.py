"""Which line of a file of outputs answers which record."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

from corpusmill.core.errors import UserError, counted
from corpusmill.core.io.lines import is_garbled, read_lines
from corpusmill.core.steps.job import Job
from corpusmill.corpora.outputs.settings import OUTPUTS
from corpusmill.corpora.records import Drop, Record, one_line, read_records
from corpusmill.corpora.scored import are_scored
from corpusmill.corpora.settings import SENTENCE_KINDS, Reading
from corpusmill.corpora.sources.members import with_downloads
from corpusmill.corpora.steps import batches_of, entries_of

# The ledger counts these, but they are no record that a system would have been given.
HEADINGS = ("repeated_header", "above_header")
# Their records are the lines of transcripts, and this reason is for audio that has no such line.
UNTRANSCRIBED = {("kaldi", "missing_text"), ("librispeech", "missing_text")}


class Output(NamedTuple):
    source: str
    """file:line"""
    text: str


def scored_outputs(job: Job) -> list[Output]:
    """One for each record that is scored, in their order."""
    path = job.input("records")
    records, lines = list(read_records(path)), list(_lines(job))
    are_kept = list(_are_kept(job, records)) if "reading" in job.plan["settings"] else [True] * len(records)
    written = len(lines)
    while len(lines) > len(are_kept) and not lines[-1].text:  # A corpus may end in blank lines too.
        lines.pop()
    if len(lines) != len(are_kept):
        raise _wrong_count(job, written, are_kept)
    outputs = list(compress(compress(lines, are_kept), are_scored(path, job.setting("pair"))))
    for output in (output for output in outputs if is_garbled(output.text)):
        raise UserError(f"{output.source}: this line is not UTF-8. Save the file as UTF-8.")
    if empty := [output.source for output in outputs if not output.text]:
        job.say(f"{len(empty):,} of {len(outputs):,} outputs are empty, and scored so. The first: {empty[0]}")
    job.count(lines=len(lines), empty_outputs=len(empty))
    return outputs


def _lines(job: Job) -> Iterator[Output]:
    for file in (file for file in job.raw(OUTPUTS) if file.stat().st_size):
        for number, line in enumerate(read_lines(file), 1):
            yield Output(f"{file}:{number}", one_line(line)[0])


def _are_kept(job: Job, records: Sequence[Record]) -> Iterator[bool]:
    """Of each raw record. The stored ones are some of them, in the same order."""
    settings, place = Reading.model_validate(job.setting("reading")), 0
    for entry in _raw_records(with_downloads(job), settings):
        if isinstance(entry, Record):
            is_kept = place < len(records) and entry.source == records[place].source
            # One line of a translation memory may hold many units, of which a filter drops some.
            is_kept = is_kept and (settings.kind not in SENTENCE_KINDS or entry.data == records[place].data)
            place += is_kept
            yield is_kept
        elif entry.reason not in HEADINGS and (settings.format, entry.reason) not in UNTRANSCRIBED:
            yield False
    if place < len(records):
        raise UserError(f"{records[place].source} is no longer as it was read. Run again.")


def _raw_records(job: Job, settings: Reading) -> Iterator[Record | Drop]:
    if settings.kind not in SENTENCE_KINDS:
        yield from chain.from_iterable(entries_of(file, settings) for file in job.raw("files"))
        return
    for batch in batches_of({side: job.raw(side) for side in job.plan["raw"]}, settings):
        for row, number in enumerate(batch.numbers):
            yield batch.faults.get(row) or Record(f"{batch.files[0]}:{number}", batch.data(row))


def _wrong_count(job: Job, lines: int, are_kept: Sequence[bool]) -> UserError:
    corpus, files = job.setting("corpus"), ", ".join(map(str, job.raw(OUTPUTS)))
    remedy = "Give a line for each record of its raw file, in their order and without a header."
    if "reading" not in job.plan["settings"]:
        remedy = f"Give a line for each record that `corpusmill cat {corpus}` prints, in that order."
    elif dropped := are_kept.count(False):
        remedy += f" That includes the {dropped:,} that the corpus drops, whose lines may be empty."
    return UserError(
        f"{files} has {counted(lines, 'line')}, and the corpus '{corpus}' has "
        f"{counted(len(are_kept), 'record')}. {remedy}"
    )
