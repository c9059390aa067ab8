"""`dpr-passages`: the columns id, text and title under a header, with CSV's quoting."""

import re
from collections.abc import Iterator
from pathlib import Path

from corpusmill.corpora.ledger import Filter
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.text.tables import find_table

HEADINGS = ("id", "text", "title")
INTEGER = re.compile(r"0|[1-9][0-9]{0,17}")


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    table = find_table(path, encoding, HEADINGS, quoted=True)
    if not table.names_once(*HEADINGS):
        raise table.refusal(
            "this is not the header of DPR's passages. It must name id, text and title once each, separated "
            "by tabs."
        )
    for row in table.by_heading():
        yield row if isinstance(row, Drop) else _passage(*row)


def across_files() -> Filter:
    """Predictions name a passage by its id, so only the first may have it."""
    from corpusmill.corpora.filters.training import duplicates  # Loading a workflow does without numpy.

    return duplicates(lambda data: str(data["id"]), "duplicate_id")


def _passage(source: str, row: dict[str, str]) -> Record | Drop:
    name = row["id"].strip()
    data = {"id": int(name) if INTEGER.fullmatch(name) else name, "title": row["title"], "text": row["text"]}
    return Record(source, data) if name and row["text"].strip() else Drop(source, "empty", data)
