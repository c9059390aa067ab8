"""Tab-separated files from spreadsheets and pandas, which put some cells in CSV's quotes."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from corpusmill.core.errors import UserError
from corpusmill.core.io.compression import BLOCK_BYTES
from corpusmill.core.io.lines import MAX_LINE_CHARACTERS, read_lines
from corpusmill.corpora.columns import Column, Counts

INNER_TAB = "\U0010ff09"
"""A private character that stands for a tab inside a cell, until its row has been split."""
QUOTED_CELL = re.compile('"(?:[^"]++|"")*+"')  # Possessive, or a long cell would take gigabytes.


def is_all_quoted(line: str) -> bool:
    cells = [cell for cell in line.strip().split("\t") if cell]
    return len(cells) > 1 and all(map(QUOTED_CELL.fullmatch, cells))


def looks_quoted(lines: Sequence[str]) -> bool:
    """Whether the quotes are better explained by CSV's rules than by people quoting each other."""
    cells = [cell for line in lines for cell in line.split("\t") if cell]
    quoted = [cell for cell in cells if QUOTED_CELL.fullmatch(cell)]
    if any(not cell.startswith('"') and '"' in cell[:-1] and '""' not in cell for cell in cells):
        return False
    return len(quoted) == len(cells) > 2 or any('""' in cell[1:-1] for cell in quoted) or _evens_out(lines)


def _evens_out(lines: Sequence[str]) -> bool:
    """Whether rows of several widths have only one by CSV's rules, as when a cell holds a line break."""
    filled = [line for line in lines if line.strip()]
    try:
        widths = set(map(len, csv.reader(filled, delimiter="\t", strict=True)))
    except csv.Error:
        return False
    return len(widths) == 1 < len({line.count("\t") for line in filled})


def read_unquoted(path: Path, encoding: str) -> Iterator[tuple[Counts, list[Column]]]:
    """As `read_aligned` gives one file: each row on one line, and numbered by the line it began on."""
    numbers, lines, size, filled = [], [], 0, 0
    for number, cells in _rows(path, encoding):
        # As a line separator, a break is mended and counted like any other.
        line = "\t".join(cell.replace("\t", INNER_TAB).replace("\n", "\u2028") for cell in cells)
        numbers.append(number)
        lines.append(line.encode(errors="surrogateescape"))
        size += len(line)
        filled = len(lines) if line.strip() else filled
        if size > BLOCK_BYTES and filled == len(lines):
            yield np.array(numbers), [Column.of(lines, is_valid=False)]
            numbers, lines, size, filled = [], [], 0, 0
    if filled:
        yield np.array(numbers[:filled]), [Column.of(lines[:filled], is_valid=False)]


def _rows(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = (line.replace("\r", "\u2028") + "\n" for line in read_lines(path, encoding))
    reader, number = csv.reader(lines, delimiter="\t", strict=True), 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}:{number}: this row breaks CSV's rules ({error}). Mend it, or set `quoted: false` if the "
            "quotes are part of the text."
        ) from None
