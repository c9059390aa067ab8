"""Rows in which CSV's quoting applies, as in DPR's and DeepSpeech's files."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from corpusmill.core.lines import MAX_LINE_CHARACTERS, is_garbled, read_lines
from corpusmill.corpora.records import Drop

MAX_LINES_IN_A_ROW = 200


class Row(NamedTuple):
    source: str
    cells: list[str]


def read_rows(path: Path, encoding: str, delimiter: str = "\t") -> Iterator[Row | Drop]:
    """A quoted cell may span lines, but a quote that is never closed costs only its own line."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = enumerate(read_lines(path, encoding), 1)
    ahead: deque[tuple[int, str]] = deque()
    while entry := ahead.popleft() if ahead else next(lines, None):
        source, text = f"{path}:{entry[0]}", entry[1]
        if not text.strip():
            continue
        if (cells := _cells(text, delimiter)) is None:
            ahead.extend(islice(lines, MAX_LINES_IN_A_ROW - len(ahead)))
            text = _with_continuation(text, ahead, delimiter)
            cells = _cells(text, delimiter)
        if is_garbled(text):
            yield Drop(source, "invalid_utf8", text)
        else:
            yield Drop(source, "invalid_quoting", text) if cells is None else Row(source, cells)


def _cells(text: str, delimiter: str) -> list[str] | None:
    if '"' not in text:
        return text.split(delimiter)
    try:
        return next(csv.reader([text], delimiter=delimiter, strict=True))
    except csv.Error:
        return None


def _with_continuation(first: str, ahead: deque[tuple[int, str]], delimiter: str) -> str:
    """`first` and the lines that close its quote, which are taken from `ahead`."""
    text = first
    for count, (_, line) in enumerate(ahead, 1):
        if delimiter in line.partition('"')[0]:  # This is the start of the next row.
            break
        text += f"\n{line}"
        if _cells(text, delimiter) is not None:
            for _ in range(count):
                ahead.popleft()
            return text
    return first
