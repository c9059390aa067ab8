"""The record that flows from readers through filters, and its stored form."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from corpusmill.core.io.compression import create_zst, open_zst
from corpusmill.core.io.frames import LEVEL, Part, write_frames


class Record(NamedTuple):
    source: str
    """file:line"""
    data: dict[str, Any]
    repairs: tuple[str, ...] = ()


class Drop(NamedTuple):
    source: str
    reason: str
    data: Any


class Stored(NamedTuple):
    """Sound records in a row, already as `record_line` writes each."""

    records: int
    lines: bytes


class Sentences(NamedTuple):
    """The stored form of a batch of pairs or lines."""

    files: Sequence[str]
    """Of each language."""
    gaps: list[int]
    """Each row's line number, less that of the row before."""
    texts: Mapping[str, bytes]
    filters: Mapping[str, Any]
    """Those that the corpus's entry sets. They take the place of a model's."""
    carried: Sequence[Mapping[str, Any]] = ()
    """Each row's further columns, if it has any."""
    tag: str | None = None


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
    with create_zst(path, LEVEL) as file:
        file.writelines(lines)


def record_line(record: Record) -> bytes:
    return orjson.dumps(tuple(record), option=orjson.OPT_APPEND_NEWLINE)


def write_records(path: Path, records: Iterable[Record]) -> None:
    write_lines(path, map(record_line, records))


def holds_sentences(path: Path) -> bool:
    with open_zst(path) as file:
        return file.peek(1).startswith(b"{")


def read_records(*paths: Path) -> Iterator[Record]:
    """Stored records. Their repairs were counted when they were read, and are left behind."""
    for path in paths:
        if holds_sentences(path):
            yield from (record for batch in read_sentences(path) for record in records_in(batch))
            continue
        with open_zst(path) as file:
            for source, data, _ in map(orjson.loads, file):
                yield Record(source, data)


def sentence_data(texts: Mapping[str, str]) -> dict[str, Any]:
    """The record of a pair, or of a line, from its text by language."""
    return {"translation": dict(texts)} if len(texts) > 1 else {"text": next(iter(texts.values()))}


def write_sentences(path: Path, stored: Iterable[Sentences], threads: int = 1) -> None:
    write_frames(path, map(_stored_form, stored), threads)


def _stored_form(batch: Sentences) -> list[bytes]:
    """A line of JSON and then each language's lines, so that no sentence is parsed."""
    unset = [key for key in Sentences._field_defaults if not getattr(batch, key)]
    heading = {key: value for key, value in batch._asdict().items() if key not in unset}
    heading["texts"] = {language: len(text) for language, text in batch.texts.items()}
    return [orjson.dumps(heading, option=orjson.OPT_APPEND_NEWLINE), *batch.texts.values()]


def read_sentences(source: Path | Part) -> Iterator[Sentences]:
    with open_zst(*source) if isinstance(source, Part) else open_zst(source) as file:
        for heading in map(orjson.loads, file):
            texts = {language: file.read(size) for language, size in heading["texts"].items()}
            yield Sentences(**heading | {"texts": texts})


def records_in(batch: Sentences) -> Iterator[Record]:
    sides = (text.decode().split("\n")[:-1] for text in batch.texts.values())
    for row, (number, *texts) in enumerate(zip(accumulate(batch.gaps), *sides, strict=True)):
        data = sentence_data(dict(zip(batch.texts, texts, strict=True)))
        yield Record(f"{batch.files[0]}:{number}", {**data, **batch.carried[row]} if batch.carried else data)
