"""ARPA files as the toolkits write them, checked and rewritten in the one form that KenLM reads."""

import math
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.errors import UserError
from corpusmill.core.io.compression import read_blocks
from corpusmill.core.io.lines import read_line_blocks

MAX_ORDER = 6
"""Of the KenLM inside flashlight-text."""
NEVER = -99.0
COUNT = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
LONGEST_ESSAY = 10_000
"""In lines. Some toolkits write one before the model."""
BATCH = 100_000
MAKE_AGAIN = "Fetch or estimate the model again."

Words = tuple[bytes, ...]


class _Lines:
    """The lines that are not blank, with the next one in view."""

    def __init__(self, path: Path) -> None:
        self.path, self.number = path, 0
        lines = (line for block in read_line_blocks(path) for line in block.text.split(b"\n")[:-1])
        self._numbered = enumerate(lines, 1)
        self.advance()

    def advance(self) -> None:
        self.line = b""
        for self.number, line in self._numbered:  # noqa: B020
            if line := line.strip():
                self.line = line
                return

    def fault(self, problem: str, number: int | None = None, remedy: str = MAKE_AGAIN) -> UserError:
        return UserError(f"{self.path}:{number or self.number}: {problem} {remedy}")

    def expect(self, mark: bytes) -> None:
        if not self.line:
            raise self.fault(f"the file is cut short: it ends before {mark.decode()}")
        if self.line != mark:
            raise self.fault(f"expected {mark.decode()} and found '{_shown(self.line)}'.")
        self.advance()


class _Table:
    """A hash per n-gram of one order, to tell which ones the model has."""

    def __init__(self, hashes: list[NDArray[np.int64]]) -> None:
        self._hashes = np.concatenate([np.empty(0, np.int64), *hashes])
        self._hashes.sort()
        self.implied: set[int] = set()
        """The absent n-grams that end a longer one. KenLM has room to add half as many as are listed."""

    @property
    def overflows(self) -> bool:
        return len(self.implied) >= max(1, len(self._hashes) // 2)

    def lacks(self, ngrams: list[Words]) -> list[int]:
        wanted = _hashed(ngrams)
        absent = np.searchsorted(self._hashes, wanted) == np.searchsorted(self._hashes, wanted, "right")
        return [int(index) for index in np.flatnonzero(absent)]


def require_arpa(source: Path) -> _Lines:
    """Its lines, from the one that begins the model."""
    with closing(read_blocks(source)) as blocks:  # type: ignore[type-var]
        if next(blocks).startswith(b"mmap lm "):
            raise UserError(
                f"{source} is in KenLM's binary format. Name the ARPA file that it was built from."
            )
    lines = _Lines(source)
    while lines.line and lines.line != b"\\data\\" and lines.number < LONGEST_ESSAY:
        lines.advance()
    if lines.line != b"\\data\\":
        raise UserError(
            f"{source} is not an ARPA language model: no line \\data\\ begins it. To build one from text, "
            f"add `lm-text: {{format: lines, path: {source}}}` under `corpora`, and set "
            "`language_model: lm-text`."
        )
    return lines


def rewrite_arpa(source: Path, destination: Path) -> tuple[list[int], dict[bytes, float]]:
    """The number of n-grams of each order, and each word's log10 probability."""
    lines = require_arpa(source)
    counts = _read_counts(lines)
    vocabulary: dict[bytes, float] = {}
    tables: dict[int, _Table] = {}
    with destination.open("wb") as file:
        # KenLM has no unigram models, and takes an empty table of bigrams.
        declared = counts if len(counts) > 1 else [*counts, 0]
        file.write(b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % each for each in enumerate(declared, 1)))
        for order, count in enumerate(counts, 1):
            lines.expect(b"\\%d-grams:" % order)
            file.write(b"\n\\%d-grams:\n" % order)
            ngrams = _copy_section(lines, file, order, count, vocabulary, is_last=order == len(counts))
            hashes = []
            while batch := dict(islice(ngrams, BATCH)):
                if order > 2:
                    _check_shorter(lines, batch, order, tables)
                if 1 < order < len(counts):
                    hashes.append(_hashed(list(batch.values())))
            tables[order] = _Table(hashes)
        lines.expect(b"\\end\\")
        if lines.line:
            raise lines.fault("there is more after \\end\\.", remedy="Keep one model in a file.")
        file.write((b"" if len(counts) > 1 else b"\n\\2-grams:\n") + b"\n\\end\\\n")
    for mark in (b"<s>", b"</s>"):
        if mark not in vocabulary:
            raise UserError(
                f"{source}: {mark.decode()} is not a 1-gram. Estimate the model with sentence marks."
            )
    return counts, vocabulary


def _read_counts(lines: _Lines) -> list[int]:
    lines.advance()
    counts: list[int] = []
    while not counts or lines.line.startswith(b"ngram"):
        found = COUNT.fullmatch(lines.line)
        if not found or int(found[1]) != len(counts) + 1:
            raise lines.fault(f"expected 'ngram {len(counts) + 1}=COUNT' and found '{_shown(lines.line)}'.")
        if len(counts) == MAX_ORDER:
            raise lines.fault(f"the decoder reads up to {MAX_ORDER}-grams.", remedy="Use a lower order.")
        counts.append(int(found[2]))
        lines.advance()
    return counts


def _copy_section(
    lines: _Lines, file: BinaryIO, order: int, count: int, vocabulary: dict[bytes, float], is_last: bool
) -> Iterator[tuple[int, Words]]:
    """Each n-gram's line number and words."""
    found = 0
    while lines.line and not lines.line.startswith(b"\\"):
        fields = lines.line.split()
        words = tuple(fields[1 : order + 1])
        try:
            probability = max(float(fields[0]), NEVER)
            backoff = max(float(fields[-1]), NEVER) if len(fields) == order + 2 else 0.0
        except ValueError:
            probability = backoff = math.nan
        if not (0 < len(fields) - order < 3 and probability <= 0 and backoff < -NEVER):
            form = f"a log10 probability of 0 or less, {order} word{'s' * (order > 1)} and perhaps a back-off"
            raise lines.fault(f"expected {form}, and found '{_shown(lines.line)}'.")
        if order == 1:
            if words[0] in vocabulary:
                raise lines.fault(f"'{_shown(words[0])}' is listed twice.")
            vocabulary[words[0]] = probability
        for word in words:
            if word not in vocabulary:
                raise lines.fault(f"'{_shown(word)}' is not among the 1-grams.")
        end = b"\t%.9g\n" % backoff if backoff and not is_last else b"\n"
        file.write(b"%.9g\t%b%b" % (probability, b" ".join(words), end))
        found += 1
        yield lines.number, words
        lines.advance()
    if found != count:
        cut = "" if lines.line else "the file is cut short: "
        raise lines.fault(f"{cut}the header promises {count:,} {order}-grams, and there are {found:,}.")


def _check_shorter(lines: _Lines, batch: dict[int, Words], order: int, tables: dict[int, _Table]) -> None:
    """What KenLM would find only as it loads, after the training."""
    ngrams = list(batch.values())
    remedy = "Prune the model less, or with KenLM's `lmplz --prune`."
    for index in tables[order - 1].lacks([words[:-1] for words in ngrams]):
        context = _shown(b" ".join(ngrams[index][:-1]))
        raise lines.fault(f"its context '{context}' is not a {order - 1}-gram.", list(batch)[index], remedy)
    for shorter in range(order - 1, 1, -1):
        table, ends = tables[shorter], [words[-shorter:] for words in ngrams]
        ngrams = [ends[index] for index in table.lacks(ends)]
        table.implied.update(map(hash, ngrams))
        if table.overflows:
            raise UserError(
                f"{lines.path}: too many {order}-grams end in a {shorter}-gram that the model lacks, such as "
                f"'{_shown(b' '.join(ngrams[0]))}'. {remedy}"
            )


def _hashed(ngrams: list[Words]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, ngrams), np.int64, len(ngrams))


def _shown(text: bytes) -> str:
    return " ".join(text[:80].decode(errors="replace").split())
