"""The rows of a table, with or without CSV's quoting, and their cells by heading."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, dropwhile, islice, product
from pathlib import Path
from typing import NamedTuple

from corpusmill.core.errors import UserError, notice
from corpusmill.core.io.lines import MAX_LINE_CHARACTERS, is_garbled, read_lines
from corpusmill.corpora.records import Drop
from corpusmill.corpora.tabular.headings import MOST_TITLE_ROWS, note_title
from corpusmill.corpora.text.quoting import LINES_SAMPLED, is_all_quoted, looks_quoted

MAX_LINES_IN_A_ROW = 200
DELIMITERS = "\t,;"

Numbered = tuple[int, str]


class Row(NamedTuple):
    source: str
    cells: list[str]
    text: str


class Table:
    """Rows under a header. Headings match whatever their case, and a space in one stands for `_`."""

    def __init__(self, path: Path, rows: Iterator[Row | Drop]) -> None:
        if (first := next(rows, None)) is None:
            raise UserError(f"{path} has only blank lines. Check that it was saved or fetched whole.")
        self._rows = rows
        self.first = first if isinstance(first, Row) else Row(first.source, [], first.data)
        self.header = _headings(self.first.cells)

    def names_once(self, *headings: str) -> bool:
        return all(self.header.count(heading) == 1 for heading in headings)

    def refusal(self, problem: str) -> UserError:
        return UserError(f"{self.first.source}: {problem} Found: {self.first.text[:120]!r}")

    def by_heading(self, widths: range | None = None) -> Iterator[tuple[str, dict[str, str]] | Drop]:
        """Each row's source and cells. By default a row fills the header, and any further cells are empty."""
        return self.cells_of(self._rows, widths)

    def cells_of(
        self, rows: Iterable[Row | Drop], widths: range | None = None
    ) -> Iterator[tuple[str, dict[str, str]] | Drop]:
        header = self.header
        for row in rows:
            if isinstance(row, Drop):
                yield row
                continue
            source, cells, text = row
            fits = len(cells) in widths if widths else len(cells) >= len(header)
            if not fits or "".join(cells[len(header) :]).strip():
                yield Drop(source, "wrong_width", text)
            elif cells[0] == self.first.cells[0] and _headings(cells) == header:  # Of files that were joined.
                yield Drop(source, "repeated_header", text)
            else:
                yield source, dict(zip(header, cells, strict=False))


def find_table(
    path: Path, encoding: str, headings: Collection[str], quoted: bool | None = None, delimiter: str = "\t"
) -> Table:
    """From the row that has these headings, which may be below a title and have another `delimiter`.

    If no row has them, it begins with the first, for its format to refuse.
    """
    lines = (each for each in enumerate(read_lines(path, encoding)) if each[1].strip())
    head = list(islice(lines, MOST_TITLE_ROWS + 1))
    starts = (
        (place, each)
        for (place, line), each in product(head, delimiter if quoted is False else delimiter + DELIMITERS)
        if {*headings} <= {*_headings(_cells(line, each) or [])}
    )
    above, delimiter = next(starts, (0, delimiter))
    if any(place < above and not line.startswith("sep=") for place, line in head):
        note_title(path, above + 1)
    if quoted or delimiter != "\t":
        return Table(path, quoted_rows(path, encoding, delimiter, above))
    return Table(path, plain_rows(path, encoding, quoted, above))


def plain_rows(path: Path, encoding: str, quoted: bool | None = None, above: int = 0) -> Iterator[Row | Drop]:
    """Cells between tabs. By default quotes are text, unless even the headings have them, as R's do."""
    lines = islice(enumerate(read_lines(path, encoding), 1), above, None)
    if (first := next((entry for entry in lines if entry[1].strip()), None)) is None:
        return
    if follows_csv(first[1], quoted):
        yield from _quoted(path, chain([first], lines), "\t")
        return
    if quoted is None and looks_quoted(list(islice(read_lines(path, encoding), LINES_SAMPLED))):
        notice(
            f"{path} seems to have cells in CSV's quotes. They are kept as text, as this corpus's usual "
            "readers keep them. Set the corpus's `quoted` to true to remove them, or to false to keep them."
        )
    yield from split_at_tabs(path, chain([first], lines))


def follows_csv(header: str, quoted: bool | None) -> bool:
    return is_all_quoted(header) if quoted is None else quoted


def split_at_tabs(path: Path, lines: Iterable[Numbered]) -> Iterator[Row | Drop]:
    for number, line in lines:
        if is_garbled(line):
            yield Drop(f"{path}:{number}", "invalid_utf8", line)
        elif line.strip():
            yield Row(f"{path}:{number}", line.split("\t"), line)


def quoted_rows(path: Path, encoding: str, delimiter: str = "\t", above: int = 0) -> Iterator[Row | Drop]:
    """A quoted cell may span lines, but a quote that is never closed costs only its own line."""
    hint = (1, f"sep={delimiter}")  # A first line that tells Excel how to split the others.
    lines = (each for each in enumerate(read_lines(path, encoding), 1) if each != hint)
    return _quoted(path, dropwhile(lambda each: each[0] <= above, lines), delimiter)


def _headings(cells: list[str]) -> list[str]:
    headings = [re.sub("[ -]", "_", cell.strip().lower()) for cell in cells]
    while headings and not headings[-1]:
        headings.pop()
    return headings


def _quoted(path: Path, lines: Iterator[Numbered], delimiter: str) -> Iterator[Row | Drop]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    ahead: deque[Numbered] = deque()
    while entry := ahead.popleft() if ahead else next(lines, None):
        source, text = f"{path}:{entry[0]}", entry[1]
        if (cells := _cells(text, delimiter)) is None:
            text = _with_continuation(text, ahead, lines, delimiter)
            cells = _cells(text, delimiter)
        if is_garbled(text):
            yield Drop(source, "invalid_utf8", text)
        elif cells is None:
            yield Drop(source, "invalid_quoting", text)
        elif any(map(str.strip, cells)):
            yield Row(source, cells, text)


def _cells(text: str, delimiter: str) -> list[str] | None:
    if '"' not in text:
        return text.split(delimiter)
    try:
        return next(csv.reader([text], delimiter=delimiter, strict=True))
    except csv.Error:
        return None


def _with_continuation(first: str, ahead: deque[Numbered], lines: Iterator[Numbered], delimiter: str) -> str:
    """`first` and the lines that close its quote. Those that were looked at in vain are left in `ahead`."""
    text = first
    for place in range(MAX_LINES_IN_A_ROW):
        if place == len(ahead):
            if (entry := next(lines, None)) is None:
                break
            ahead.append(entry)
        line = ahead[place][1]
        is_next_row = delimiter in line.partition('"')[0]
        if is_next_row or len(text) + len(line) > MAX_LINE_CHARACTERS:
            break
        text += f"\n{line}"
        if '"' in line and _cells(text, delimiter) is not None:
            for _ in range(place + 1):
                ahead.popleft()
            return text
    return first
