"""`lambada`: JSON Lines with a `text`, which is kept to the character since scores depend on it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.text.json_files import line_objects


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    for entry in line_objects(path, encoding, _fault):
        yield entry if isinstance(entry, Drop) else Record(entry.source, {"text": entry.data["text"]})


def _fault(row: dict[str, Any]) -> str | None:
    if not isinstance(row.get("text"), str):
        return "missing_text"
    return "no_context" if len(row["text"].split(maxsplit=1)) < 2 else None
