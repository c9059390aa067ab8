"""`text`: a sentence or a paragraph per line, and a blank line between documents."""

from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.io.lines import read_lines
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.text.documents import gather


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    return gather(path, read_lines(path, encoding), lambda before, line, after: not before)
