"""`parallel`: one file for each of two or more languages, aligned line by line."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from corpusmill.corpora.batches import Batch
from corpusmill.corpora.text.aligned import read_aligned


def read(sides: Mapping[str, Sequence[Path]], encoding: str) -> Iterator[Batch]:
    for paths in zip(*sides.values(), strict=True):
        for numbers, columns in read_aligned(paths, encoding):
            yield Batch(list(map(str, paths)), numbers, dict(zip(sides, columns, strict=True))).mended()
