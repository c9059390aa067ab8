"""The first place at which two data files differ."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeVar

from corpusmill.audit.stored import Row, framed_records, has_rows, line_blocks, rows
from corpusmill.core.io.compression import BLOCK_BYTES

T = TypeVar("T")
OTHER_TEXTS = (".json", ".yml", ".yaml", ".arpa")
CHARACTERS_SHOWN = 100


@dataclass(frozen=True)
class Place:
    file: str
    unit: str
    """record, line or byte"""
    number: int
    """Counted from 1."""
    source_a: str | None = None
    source_b: str | None = None
    a: str | None = None
    """The text around the difference; None where the file has ended, or is not text."""
    b: str | None = None


def first_difference(file: str, a: Path, b: Path) -> Place | None:
    """None if the two hold the same, but for their compression and for where their audio is."""
    if has_rows(file) or file.endswith(OTHER_TEXTS):
        return _first_row(file, a, b)
    if file.endswith(".tfrecord"):
        found = _first_unequal(framed_records(a), framed_records(b))
        return Place(file, "record", found[0]) if found else None
    if not (blocks := _first_unequal(_blocks(a), _blocks(b))):
        return None
    number, one, other = blocks
    return Place(file, "byte", (number - 1) * BLOCK_BYTES + _shared(one or b"", other or b"") + 1)


def first_raw_line(a: Path, b: Path) -> int | None:
    def lines(path: Path) -> Iterator[bytes]:
        return (line for block in line_blocks(path) for line in block.split(b"\n")[:-1])

    found = _first_unequal(lines(a), lines(b))
    return found[0] if found else None


def _first_row(file: str, a: Path, b: Path) -> Place | None:
    """A line that was added moves all later ones, so another source counts only if no record differs."""
    moved = None
    for number, (one, other) in enumerate(zip_longest(rows(a), rows(b)), 1):
        if one is None or other is None or (one.data != other.data and _content(one) != _content(other)):
            return _place(file, number, one, other)
        if one.sources != other.sources and moved is None:
            moved = _place(file, number, one, other)
    return moved


def _content(row: Row) -> Any:
    """Audio counts by its content."""
    if isinstance(row.data, dict) and not row.data.keys().isdisjoint(("audio_sha256", "recording")):
        return row.data | {"audio_filepath": None}
    return row.data


def _place(file: str, number: int, one: Row | None, other: Row | None) -> Place:
    values, side = [None if row is None else row.data for row in (one, other)], 0
    while isinstance(values[0], dict) and isinstance(values[1], dict) and [*values[0]] == [*values[1]]:
        keys = [key for key in values[0] if values[0][key] != values[1][key] and key != "audio_filepath"]
        if not keys:
            break
        side = list(values[0]).index(keys[0])  # In a pair, that of the language which differs.
        values = [each[keys[0]] for each in values if each is not None]
    texts = [each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in values]
    start = max(0, _shared(*texts) - CHARACTERS_SHOWN // 2)
    shown = [
        None if row is None else _cut(text, start) for row, text in zip((one, other), texts, strict=True)
    ]
    sources = [
        row.sources[min(side, len(row.sources) - 1)] if row and row.sources else None for row in (one, other)
    ]
    return Place(file, "record" if has_rows(file) else "line", number, sources[0], sources[1], *shown)


def _cut(text: str, start: int) -> str:
    end = start + CHARACTERS_SHOWN
    return "..." * (start > 0) + text[start:end] + "..." * (end < len(text))


def _shared(a: Any, b: Any) -> int:
    return len(os.path.commonprefix([a, b]))  # noqa: RUF071 - by characters is what is wanted


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(BLOCK_BYTES), b"")


def _first_unequal(a: Iterable[T], b: Iterable[T]) -> tuple[int, T | None, T | None] | None:
    pairs = enumerate(zip_longest(a, b), 1)
    return next(((number, one, other) for number, (one, other) in pairs if one != other), None)
