"""Rows whose columns may hold further columns, as in JSON Lines and Parquet. A dot reaches into one."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from corpusmill.corpora.records import Drop
from corpusmill.corpora.settings import Reading
from corpusmill.corpora.tabular.headings import Row, Wanted
from corpusmill.corpora.text.json_files import line_objects

ITEMS_NAMED = 10
"""Of a list, as `answers.0` names the first."""
SHAPES_REMEMBERED = 1000


def flattened(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every column at every depth, under its dotted heading."""
    for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value[:ITEMS_NAMED]):
        yield f"{prefix}{key}", inner
        if isinstance(inner, dict | list):
            yield from flattened(inner, f"{prefix}{key}.")


class Picker:
    """Rows of one file may differ in their keys, but seldom do."""

    def __init__(self, wanted: Wanted) -> None:
        names = (name for each in wanted.required.values() for name in each)
        self._wanted, self._is_nested = wanted, any("." in name for name in names)
        self._known: dict[tuple[str, ...], dict[str, int]] = {}
        self.found: set[str] = set()

    def row(self, source: str, data: dict[str, Any]) -> Row:
        flat = dict(flattened(data)) if self._is_nested else data
        if (places := self._known.get(headings := tuple(flat))) is None:
            if len(self._known) >= SHAPES_REMEMBERED:
                self._known.clear()
            places = self._known[headings] = self._wanted.places(source, headings)
            self.found.update(places)
        values = list(flat.values())
        return Row(
            source, dict.fromkeys(self._wanted.required) | {key: values[at] for key, at in places.items()}
        )


def read(path: Path, settings: Reading, wanted: Wanted) -> Iterator[Row | Drop]:
    """JSON Lines. A row may lack a column, but not all of them may."""
    picker, headings = Picker(wanted), dict[str, Any]()
    for entry in line_objects(path, settings.encoding, lambda row: None):
        if isinstance(entry, Drop):
            yield entry
            continue
        yield picker.row(entry.source, entry.data)
        if not picker.found >= wanted.required.keys() and len(headings) < SHAPES_REMEMBERED:
            headings |= dict.fromkeys(heading for heading, _ in flattened(entry.data))
    if picker.found | headings.keys() and not picker.found >= wanted.required.keys():
        raise wanted.refusal(path, list(headings))
