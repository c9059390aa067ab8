"""Finding known sentences among hundreds of millions, of which nearly all can be ruled out unread."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from corpusmill.corpora.columns import SPACE, Column, Counts, rows_of
from corpusmill.corpora.filters.fingerprints import MIXER

WORD_BYTES = 8
# Setting this bit in each byte lowers ASCII's capitals.
LOWER = np.uint64(0x2020202020202020)
TABLE_BITS = 22
PRINTABLE = 0x7F - SPACE
OTHER_SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace() and chr(code) not in " \n"]


class Screen:
    """Folding only lowers a line of ASCII with single spaces, so its length and its two ends can clear it."""

    def __init__(self, folded: Iterable[str]) -> None:
        known = Column.of(key.encode() for key in folded)
        self._table = np.zeros(1 << TABLE_BITS, bool)
        self._table[_slots(known, known.starts, known.ends)] = True

    def suspects(self, block: bytes, column: int) -> tuple[int, list[int], list[str]]:
        """Of whole lines of TSV: their count, the rows whose `column` may be known, and its folded text."""
        width = block.count(b"\t", 0, block.index(b"\n")) + 1
        cells, own = Column(block.replace(b"\t", b"\n")), slice(column, None, width)
        codes, starts, ends = cells.codes, cells.starts[own], cells.ends[own]
        blank, odd = codes <= SPACE, codes - np.uint8(SPACE) >= PRINTABLE
        odd[:-1] |= blank[:-1] & blank[1:]
        is_plain = (cells.count(odd)[own] == 0) & ~blank[starts] & (ends - starts >= WORD_BYTES)
        rows = rows_of(~is_plain | self._table[_slots(cells, starts, ends)])
        places = zip(starts[rows].tolist(), ends[rows].tolist(), strict=True)
        text = b"\n".join([block[start:end] for start, end in places]).decode()
        return len(starts), rows, _folded_lines(text) if rows else []


def _slots(lines: Column, starts: Counts, ends: Counts) -> NDArray[np.uint64]:
    """Those of lines shorter than a word mean nothing."""
    words = np.ndarray(len(lines.text) + 1, "<u8", lines.text + bytes(WORD_BYTES), strides=(1,))
    first, last = words[starts] | LOWER, words[np.maximum(ends - WORD_BYTES, 0)] | LOWER
    mixed = ((first * MIXER + last) * MIXER + (ends - starts).astype(np.uint64)) * MIXER
    slots: NDArray[np.uint64] = mixed >> np.uint64(64 - TABLE_BITS)
    return slots


def _folded_lines(text: str) -> list[str]:
    """`fold` of each line, all at once."""
    for space in OTHER_SPACES:
        text = text.replace(space, " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return list(map(str.strip, text.casefold().split("\n")))
