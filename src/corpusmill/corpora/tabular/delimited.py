"""CSV and TSV. Every cell stays the text that it is."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path
from statistics import mode
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.lines import MAX_LINE_CHARACTERS, read_lines
from corpusmill.corpora.records import Drop
from corpusmill.corpora.settings import Reading
from corpusmill.corpora.tabular.headings import (
    ROWS_SEARCHED,
    Row,
    Wanted,
    above_header,
    header_place,
    likeness,
    under_header,
)
from corpusmill.corpora.text.quoting import is_all_quoted, looks_quoted

# Private characters. The first is the delimiter of a table of one column, whose commas are text.
NO_DELIMITER, INNER_CR = "\U0010ff2c", "\U0010ff0d"
DELIMITERS = {"csv": f"{NO_DELIMITER},;\t|", "tsv": "\t,;|"}
LINES_SAMPLED = 1000

Cells = tuple[int, Sequence[str]]


def read(path: Path, settings: Reading, wanted: Wanted) -> Iterator[Row | Drop]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    head = list(islice(read_lines(path, settings.encoding), ROWS_SEARCHED))
    delimiters = DELIMITERS[settings.format]
    if wanted.numbers:
        above = int(head[0].startswith("sep="))
        delimiters = "\t" if settings.format == "tsv" else delimiters
        delimiter = max(delimiters, key=lambda each: _evenness(head[above:], each, any_first=True))
    else:
        parsed = {each: [_first(head[place:], each) for place in range(len(head))] for each in delimiters}
        starts = [(header_place(rows, wanted), each) for each, rows in parsed.items()]
        above, delimiter = max(starts, key=lambda at: likeness(parsed[at[1]][at[0]], wanted))
        if len(wanted.lacking(parsed[delimiter][above])) == len(wanted.required):  # For the refusal.
            starts = [(place, each) for place in range(len(head)) for each in delimiters]
            above, delimiter = max(starts, key=lambda at: _evenness(head[at[0] :], at[1]))
        yield from above_header(path, [line.split(delimiter) for line in head[:above]])

    def lines() -> Iterator[str]:
        return islice(read_lines(path, settings.encoding), above, None)

    quoted = settings.quoted
    if quoted is None:
        quoted = settings.format == "csv" or delimiter != "\t" or _has_csvs_quotes(lines())
    plain = enumerate((line.split(delimiter) for line in lines()), above + 1)
    yield from under_header(path, _rows(path, lines(), delimiter, above) if quoted else plain, wanted)


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    ended = (line.replace("\r", INNER_CR) + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)


def _sample(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    with suppress(csv.Error):
        yield from _reader(lines, delimiter)


def _first(lines: Sequence[str], delimiter: str) -> list[str]:
    return next(_sample(lines, delimiter), [])


def _evenness(lines: Sequence[str], delimiter: str, any_first: bool = False) -> int:
    """How many rows are as wide as the first, or as most are, if that is several cells."""
    widths = [len(cells) for cells in _sample(lines, delimiter) if cells] or [0]
    width = mode(widths) if any_first else widths[0]
    return widths.count(width) if width > 1 else 0


def _has_csvs_quotes(lines: Iterator[str]) -> bool:
    """In a TSV they may be people's own. So look where the first quote is."""
    header = next(lines, "")
    sample = list(islice(dropwhile(lambda line: '"' not in line, lines), LINES_SAMPLED))
    reader, end, tabs = _reader(sample, "\t"), 0, header.count("\t")
    with suppress(csv.Error):
        for cells in reader:
            spanned, end = sample[end : reader.line_num], reader.line_num
            if len(cells) == tabs + 1 and any(line.count("\t") != tabs for line in spanned):
                return True
    return is_all_quoted(header) or looks_quoted([header, *sample])


def _rows(path: Path, lines: Iterator[str], delimiter: str, above: int) -> Iterator[Cells | Drop]:
    last = ""
    reader = _reader(((last := line) for line in lines), delimiter)
    while True:
        number = above + reader.line_num + 1
        try:
            if (cells := next(reader, None)) is None:
                return
            yield number, [cell.replace(INNER_CR, "\r") for cell in cells]
        except csv.Error as error:
            if above + reader.line_num > number:  # There is no telling where the next row begins.
                raise UserError(
                    f"{path}:{number}: a quote that opens in this row is not closed by CSV's rules "
                    f"({error}). Mend it, or set `quoted: false` if the quotes are part of the text."
                ) from None
            yield Drop(f"{path}:{number}", "invalid_quoting", last)
