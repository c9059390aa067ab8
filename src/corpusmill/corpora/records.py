"""The record that flows from readers through filters, and its stored form."""

import re
from collections.abc import Iterable, Iterator
from io import BufferedWriter
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from corpusmill.core.compression import BLOCK_BYTES, create_zst, open_zst


class Record(NamedTuple):
    source: str
    """file:line"""
    data: dict[str, Any]
    repairs: tuple[str, ...] = ()


class Drop(NamedTuple):
    source: str
    reason: str
    data: Any


# Characters that some later tool would take for the end of a field or a line.
BREAKS = {
    "tab": re.compile("\t"),
    "carriage_return": re.compile("\r"),
    "line_separator": re.compile("[\n\x0b\x0c\x1c-\x1e\x85\u2028\u2029]"),
    "control_character": re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x1f\x7f]"),  # Terminal colours too.
}


def one_line(text: str) -> tuple[str, tuple[str, ...]]:
    """The trimmed text with a space for each break inside it, and the names of those repairs."""
    text = text.strip()
    if text.isprintable():
        return text, ()
    repairs = []
    for repair, pattern in BREAKS.items():
        text, found = pattern.subn(" ", text)
        if found:
            repairs.append(repair)
    return text.strip(), tuple(repairs)


def write_lines(path: Path, lines: Iterable[bytes]) -> None:
    with BufferedWriter(create_zst(path), BLOCK_BYTES) as file:
        file.writelines(lines)


def write_records(path: Path, records: Iterable[Record]) -> None:
    write_lines(path, (orjson.dumps(tuple(record), option=orjson.OPT_APPEND_NEWLINE) for record in records))


def read_records(*paths: Path) -> Iterator[Record]:
    """Stored records. Their repairs were counted when they were read, and are left behind."""
    for path in paths:
        with open_zst(path) as file:
            for line in file:
                source, data, _ = orjson.loads(line)
                yield Record(source, data)
