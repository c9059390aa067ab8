"""The records of any data file that a step wrote, whatever the family. The file's name tells its form."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson

from corpusmill.core.errors import UserError
from corpusmill.core.io.compression import read_blocks
from corpusmill.core.io.files import read_json_lines
from corpusmill.corpora.columns import LF
from corpusmill.corpora.records import holds_sentences, read_sentences, records_in

# What reading a damaged file can raise.
UNREADABLE = (UserError, OSError, ValueError, LookupError, TypeError, struct.error)
JSON_FORMS = ("records.zst", ".jsonl", ".jsonl.zst")
TEXT_FORMS = (".tsv", ".tsv.zst", ".txt", ".txt.zst")


class Row(NamedTuple):
    data: Any
    sources: tuple[str, ...] = ()
    """Its file:line in the raw files, where that was stored; of a pair, each side's."""
    repairs: tuple[str, ...] | None = None
    """None where they were only counted."""


def has_rows(path: str) -> bool:
    return path.endswith(JSON_FORMS + TEXT_FORMS)


def rows(path: Path) -> Iterator[Row]:
    if _holds_sentences(path):
        for batch in read_sentences(path):
            for source, data, _ in records_in(batch):
                yield Row(data, tuple(f"{file}:{source.rpartition(':')[2]}" for file in batch.files))
    elif path.name.endswith("dropped.jsonl"):  # orjson would refuse the escapes of bytes that were not UTF-8.
        yield from (Row(drop, (drop.pop("source"),)) for drop in read_json_lines(path))
    else:
        lines = (line for block in line_blocks(path) for line in block.split(b"\n")[:-1])
        if path.name.endswith(JSON_FORMS):
            for value in map(orjson.loads, lines):
                yield Row(value[1], (value[0],), tuple(value[2])) if isinstance(value, list) else Row(value)
        else:
            yield from (Row(line.decode(errors="replace")) for line in lines)


def count_rows(path: Path) -> int:
    if _holds_sentences(path):
        return sum(len(batch.gaps) for batch in read_sentences(path))
    return sum(int(np.count_nonzero(np.frombuffer(block, np.uint8) == LF)) for block in read_blocks(path))


def line_blocks(path: Path) -> Iterator[bytes]:
    """Whole lines, each with its LF. Nothing else ends a line, and nothing is mended."""
    rest = b""
    for block in read_blocks(path):
        end = block.rfind(b"\n") + 1
        if end:
            yield rest + block[:end]
            rest = b""
        rest += block[end:]
    if rest:
        yield rest + b"\n"


def framed_records(path: Path) -> Iterator[bytes]:
    """Of a TFRecord file, each with its length and checksums."""
    size = path.stat().st_size
    with path.open("rb") as file:
        while head := file.read(12):
            yield head + file.read(min(struct.unpack_from("<Q", head)[0] + 4, size))


def _holds_sentences(path: Path) -> bool:
    return path.name == "records.zst" and holds_sentences(path)
