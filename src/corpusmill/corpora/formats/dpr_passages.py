"""`dpr-passages`: the columns id, text and title under a header, with CSV's quoting."""

import re
from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.corpora.dpr_rows import Row, read_rows
from corpusmill.corpora.ledger import Filter
from corpusmill.corpora.records import Drop, Record

COLUMNS = ("id", "text", "title")
INTEGER = re.compile(r"0|[1-9][0-9]{0,17}")


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    rows = read_rows(path, encoding)
    first = next(rows, None)
    header = [name.strip().lower() for name in first.cells] if isinstance(first, Row) else []
    while header and not header[-1]:
        header.pop()
    if any(header.count(name) != 1 for name in COLUMNS):
        raise UserError(
            f"{first.source if first else path}: this is not the header of DPR's passages. It must name "
            f"id, text and title once each, separated by tabs. Found: {str(header)[:120]}"
        )
    for row in rows:
        if isinstance(row, Drop):
            yield row
        elif len(row.cells) < len(header) or any(cell.strip() for cell in row.cells[len(header) :]):
            yield Drop(row.source, "wrong_width", row.cells)
        else:
            yield _passage(row.source, dict(zip(header, row.cells, strict=False)))


def across_files() -> Filter:
    """Predictions name a passage by its id, so only the first may have it."""
    from corpusmill.corpora.filters import duplicates  # Loading a workflow does without numpy.

    return duplicates(lambda data: str(data["id"]), "duplicate_id")


def _passage(source: str, row: dict[str, str]) -> Record | Drop:
    name = row["id"].strip()
    data = {"id": int(name) if INTEGER.fullmatch(name) else name, "title": row["title"], "text": row["text"]}
    return Record(source, data) if name and row["text"].strip() else Drop(source, "empty", data)
