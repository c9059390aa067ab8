"""A user's prepared files, one per side and perhaps one of word alignments, as a trainer's TSV.

Nothing is dropped for its quality: only what Marian would stumble on, or take without a word.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.io.lines import is_garbled, read_lines
from corpusmill.core.steps.job import Job
from corpusmill.corpora.ledger import account
from corpusmill.corpora.records import Drop, Record, one_line
from corpusmill.translation.data.alignments import SPACE, alignment_fault
from corpusmill.translation.data.shards import write_text
from corpusmill.translation.evaluate.decoding import write_plain

COLUMNS = ("source", "target", "alignment")
MAX_DROPPED = 0.5
LINES_LOOKED_AT = 1000


def join_prepared(job: Job) -> None:
    corpora = zip(*filter(None, map(job.raw, COLUMNS)), strict=True)
    kept = account(
        job,
        (entry for files in corpora for entry in _entries(files)),
        what=", ".join(map(str, job.raw("source"))),
        remedy="Check that the files belong together, and that alignments count the words between spaces.",
        max_dropped=MAX_DROPPED,
    )
    output = job.output("pairs")
    write = write_text if output.suffix == ".zst" else write_plain
    write(output, ("\t".join(record.data.values()) for record in kept))


def _entries(files: Sequence[Path]) -> Iterator[Record | Drop]:
    plain = len(files) == 3 and not any(map(_is_tokenized, files[:2]))
    for number, lines in enumerate(zip_longest(*map(read_lines, files)), 1):
        if None in lines and not "".join(filter(None, lines)).strip():
            continue  # Blank lines after the last record.
        if None in lines:
            counts = ", ".join(f"{file} has {sum(1 for _ in read_lines(file)):,}" for file in files)
            raise UserError(
                f"These files must have as many lines as each other: {counts}. Prepare them again."
            )
        fields, repairs = zip(*map(one_line, lines), strict=True)
        data, where = dict(zip(COLUMNS, fields, strict=False)), f"{files[0]}:{number}"
        if reason := _fault(fields):
            yield Drop(where, reason, data)
        else:
            yield Record(where, _with_spaces(*fields) if plain else data, sum(repairs, ()))


def _fault(fields: Sequence[str]) -> str | None:
    if any(map(is_garbled, fields)):
        return "invalid_utf8"
    if not all(fields[:2]):
        return "empty"
    return alignment_fault(*fields) if len(fields) == 3 else None


def _is_tokenized(file: Path) -> bool:
    """Mozilla's aligned corpora are, and in the form that ours have."""
    lines = [words for line in islice(read_lines(file), LINES_LOOKED_AT) if len(words := line.split()) > 1]
    return 2 * sum(SPACE in words for words in lines) > len(lines)


def _with_spaces(source: str, target: str, links: str) -> dict[str, str]:
    """Plain text in that form: each space becomes a token, which doubles every word's position."""
    sides = (f" {SPACE} ".join(side.split()) for side in (source, target))
    doubled = ("-".join(str(2 * int(place)) for place in link.split("-")) for link in links.split())
    return dict(zip(COLUMNS, (*sides, " ".join(doubled)), strict=True))
