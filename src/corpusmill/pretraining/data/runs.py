"""A shuffle on disk. Writers append shuffled runs of rows, and the reader merges the runs at random.

The result is as uniform as a shuffle in memory, and the reader holds one draw and a list of the runs.
"""

import os
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

HEADING = struct.Struct("<QQ")
"""A run's kind of row, and how many it has."""


def append_run(path: Path, kind: int, count: int, batches: Iterable[NDArray[Any]]) -> None:
    if count:
        with path.open("ab") as file:
            file.write(HEADING.pack(kind, count))
            for batch in batches:
                file.write(batch.data)


def merge_runs(
    paths: Sequence[Path], types: Sequence[np.dtype[Any]], size: int, random: Generator
) -> Iterator[list[NDArray[Any]]]:
    """Draws of `size` rows, as an array for each of `types`. The caller shuffles within a draw."""
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("rb")).fileno() for path in paths]
        runs = [run for file in files for run in _runs(file, types)]
        left = np.array([count for *_, count in runs], np.int64)
        while total := left.sum():
            counts = random.multivariate_hypergeometric(left, min(size, total))
            left -= counts
            drawn: list[list[bytes]] = [[] for _ in types]
            for index in np.flatnonzero(counts):
                file, kind, end, _ = runs[index]
                width = types[kind].itemsize
                drawn[kind].append(
                    os.pread(file, counts[index] * width, end - (left[index] + counts[index]) * width)
                )
            yield [np.frombuffer(b"".join(rows), row) for rows, row in zip(drawn, types, strict=True)]


def _runs(file: int, types: Sequence[np.dtype[Any]]) -> Iterator[tuple[int, int, int, int]]:
    end = 0
    while heading := os.pread(file, HEADING.size, end):
        kind, count = HEADING.unpack(heading)
        end += HEADING.size + count * types[kind].itemsize
        yield file, kind, end, count
