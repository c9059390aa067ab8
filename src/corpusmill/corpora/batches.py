"""Pairs and lines flow in batches, a column per language, as there may be hundreds of millions of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from corpusmill.core.io.lines import is_garbled
from corpusmill.corpora.columns import LF, SPACE, Column, Counts, Mask, rows_of
from corpusmill.corpora.records import Drop, Sentences, one_line, read_sentences, sentence_data

NO_LANGUAGE = ""
"""The column of a `lines` corpus that names none."""
DELETE = 0x7F
# Beyond ASCII, `one_line` acts on white space alone: on these anywhere, and on the rest at a line's ends.
WIDE_BREAKS = "\x85\u2028\u2029"
WIDE_SPACES = "\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
LEADS = sorted({character.encode()[0] for character in WIDE_BREAKS + WIDE_SPACES})
IS_BREAK, IS_SPACE = (np.isin(np.arange(0x4000), list(map(ord, wide))) for wide in (WIDE_BREAKS, WIDE_SPACES))


@dataclass(frozen=True)
class Batch:
    files: Sequence[str]
    """Of each column."""
    numbers: Counts
    """Each row's line in them."""
    columns: Mapping[str, Column]
    faults: Mapping[int, Drop] = field(default_factory=dict)
    """The rows that the reader could not use."""
    repairs: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    filters: Mapping[str, Any] = field(default_factory=dict)
    """Those that its corpus's entry sets."""

    def __len__(self) -> int:
        return len(self.numbers)

    def data(self, row: int) -> dict[str, Any]:
        return sentence_data({language: column.line(row) for language, column in self.columns.items()})

    def source(self, row: int) -> str:
        """In the file of the side that is garbled or else empty, if one is."""
        texts = [column.line(row) for column in self.columns.values()]
        side = max(range(len(texts)), key=lambda side: (is_garbled(texts[side]), not texts[side]))
        return f"{self.files[side]}:{self.numbers[row]}"

    def mended(self) -> "Batch":
        """With each text as `one_line` leaves it, and a fault for each row that is not UTF-8."""
        columns, repairs, garbled = {}, dict(self.repairs), set()
        for language, column in self.columns.items():
            lines = {}
            for row in rows_of(_suspects(column)):
                lines[row], mended = one_line(column.line(row))
                repairs[row] = repairs.get(row, ()) + mended
                if is_garbled(lines[row]):
                    garbled.add(row)
            columns[language] = column.edited(lines)
        batch = replace(self, columns=columns, repairs=repairs)
        faults = {row: Drop(batch.source(row), "invalid_utf8", batch.data(row)) for row in garbled}
        return replace(batch, faults={**faults, **self.faults})

    def stored(self, kept: Mask, filters: Mapping[str, Any]) -> Sentences:
        dropped = dict.fromkeys(rows_of(~kept))
        texts = {language: column.edited(dropped).text for language, column in self.columns.items()}
        return Sentences(self.files, np.diff(self.numbers[kept], prepend=0).tolist(), texts, filters)


def read_batches(*paths: Path) -> Iterator[Batch]:
    """Stored pairs or lines."""
    for path in paths:
        for files, gaps, texts, filters in read_sentences(path):
            columns = {language: Column(text) for language, text in texts.items()}
            yield Batch(files, np.cumsum(gaps, dtype=np.int64), columns, filters=filters)


def _suspects(column: Column) -> Mask:
    """At least those lines that `one_line` would change, or that are not UTF-8."""
    codes, starts, ends = column.codes, column.starts, column.ends
    suspects: Mask = (codes[starts] == SPACE) | (codes[ends - 1] == SPACE)
    if np.count_nonzero(codes < SPACE) > len(column) or DELETE in column.text:
        suspects |= column.count((codes < SPACE) | (codes == DELETE)) > 0
    if not column.is_valid:
        return suspects | (column.count(codes > DELETE) > 0)
    for lead in LEADS:
        if lead in column.text:
            places, size = np.flatnonzero(codes == lead), 2 if lead < 0xE0 else 3
            points = np.full(len(places), lead & 0x1F)
            for later in range(1, size):
                points = points << 6 | codes[places + later] & 0x3F
            at_end = (codes[places - 1] == LF) | (codes[places + size] == LF)
            suspects |= column.holding(places[IS_BREAK[points] | (IS_SPACE[points] & at_end)])
    return suspects
