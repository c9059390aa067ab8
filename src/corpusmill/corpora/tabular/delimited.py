"""CSV and TSV. Every cell stays the text that it is."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.lines import MAX_LINE_CHARACTERS, read_lines
from corpusmill.corpora.records import Drop
from corpusmill.corpora.settings import Reading
from corpusmill.corpora.tabular.headings import ROWS_SEARCHED, Row, Wanted, likeness, under_header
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
        delimiter = max(delimiters, key=lambda each: _evenness(head[above:], each))
    else:
        starts = [(place, each) for place in range(len(head)) for each in delimiters]
        above, delimiter = max(starts, key=lambda at: likeness(_first(head[at[0] :], at[1]), wanted))
        if len(wanted.lacking(_first(head[above:], delimiter))) == len(wanted.required):  # For the refusal.
            above, delimiter = max(starts, key=lambda at: _evenness(head[at[0] :], at[1]))

    def lines() -> Iterator[str]:
        return islice(read_lines(path, settings.encoding), above, None)

    quoted = settings.quoted
    if quoted is None:
        quoted = settings.format == "csv" or delimiter != "\t" or _has_csvs_quotes(lines())
    if quoted:
        return under_header(path, _rows(path, lines(), delimiter, above), wanted)
    return under_header(path, enumerate((line.split(delimiter) for line in lines()), above + 1), wanted)


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    ended = (line.replace("\r", INNER_CR) + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)


def _sample(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    with suppress(csv.Error):
        yield from _reader(lines, delimiter)


def _first(lines: Sequence[str], delimiter: str) -> list[str]:
    return next(_sample(lines, delimiter), [])


def _evenness(lines: Sequence[str], delimiter: str) -> int:
    """How many rows are as wide as the first, if that has several cells."""
    widths = [len(cells) for cells in _sample(lines, delimiter) if cells]
    return widths.count(widths[0]) if widths and widths[0] > 1 else 0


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
