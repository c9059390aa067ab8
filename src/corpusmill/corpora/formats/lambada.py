"""`lambada`: JSON Lines with a `text`, which is kept to the character since scores depend on it."""

from collections.abc import Iterator
from pathlib import Path

from corpusmill.corpora.json_files import line_objects
from corpusmill.corpora.records import Drop, Record


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    for entry in line_objects(path, encoding):
        if isinstance(entry, Drop):
            yield entry
        elif not isinstance(text := entry.data.get("text"), str):
            yield Drop(entry.source, "missing_text", entry.data)
        elif len(text.split(maxsplit=1)) < 2:
            yield Drop(entry.source, "no_context", entry.data)
        else:
            yield Record(entry.source, {"text": text})
