"""Finding the columns that a corpus asks for, among a table's headings."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple
from unicodedata import normalize

from corpusmill.core.errors import UserError, notice
from corpusmill.corpora.records import Drop

ROWS_SEARCHED = 100
"""For the header, which may have a title above it."""
HEADINGS_SHOWN = 50
MOST_TITLE_ROWS = 5


class Row(NamedTuple):
    source: str
    values: dict[str, Any]
    """By the keys of a record."""


@lru_cache(maxsize=4096)
def folded(heading: str) -> str:
    return re.sub(r"[\s_-]+", " ", normalize("NFKC", heading)).strip().casefold()


def matching(name: str, headings: Sequence[str]) -> list[int]:
    """An exact match wins over those in another case, or with a space for `_`."""
    exact = [place for place, heading in enumerate(headings) if heading == name]
    return exact or [place for place, heading in enumerate(headings) if folded(heading) == folded(name)]


@dataclass(frozen=True)
class Wanted:
    """For each key of a record, the headings that it may be under. The first that is there counts."""

    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]] = field(default_factory=dict)
    takes_the_rest: bool = False
    """Carry all other columns. One that happens to be called `channel` chooses none."""

    @property
    def numbers(self) -> dict[str, int]:
        """Each key's place, if all are given as numbers. The table then has no header."""
        names = {key: each[0] for key, each in self.required.items()}
        are_numbers = all(re.fullmatch("[1-9][0-9]{0,4}", name) for name in names.values())
        return {key: int(name) - 1 for key, name in names.items() if are_numbers}

    def lacking(self, headings: Sequence[str]) -> list[str]:
        return [
            each[0] for each in self.required.values() if not any(matching(name, headings) for name in each)
        ]

    def places(self, source: str, headings: Sequence[str]) -> dict[str, int]:
        """Of the keys that are there."""
        places = {}
        for key, names in {**self.required, **self.optional}.items():
            found = next(filter(None, (matching(name, headings) for name in names)), [])
            if found[1:]:
                raise UserError(f"{source}: the column '{headings[found[0]]}' is there twice. Rename one.")
            if found:
                places[key] = found[0]
        for place in sorted({*range(len(headings))} - {*places.values()}) if self.takes_the_rest else ():
            key = folded(headings[place]).replace(" ", "_")
            places[f"carried_{key}" if key in places or key == "channel" else key] = place
        return {key: place for key, place in places.items() if key}

    def refusal(self, source: str | Path, headings: Sequence[str]) -> UserError:
        lacking = " or ".join(f"'{name}'" for name in self.lacking(headings))
        found = ", ".join(f"'{heading[:60]}'" for heading in headings[:HEADINGS_SHOWN]) or "none"
        more = ", ..." if headings[HEADINGS_SHOWN:] else ""
        return UserError(
            f"{source}: there is no column {lacking}. The headings found are: {found}{more}. Correct the "
            "corpus's `columns`."
        )


def filled(cells: Sequence[Any]) -> list[str]:
    """As text, less the empty ones at the end."""
    texts = ["" if cell is None else str(cell).strip() for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def likeness(cells: Sequence[Any], wanted: Wanted) -> tuple[int, int]:
    """To the header, which has the wanted headings and is wider than a title."""
    headings = filled(cells)
    return -len(wanted.lacking(headings)), len(headings)


def header_place(rows: Sequence[Sequence[Any]], wanted: Wanted) -> int:
    """The first row with the most of the wanted headings. One word alone may be a wider table's title."""
    widths = [len(filled(cells)) for cells in rows]
    lacking = [len(wanted.lacking(filled(cells))) for cells in rows]
    first, *others = (place for place, count in enumerate(lacking) if count == min(lacking))
    for place in others if widths[first] == 1 else ():
        is_title = sum(map(bool, widths[first:place])) <= MOST_TITLE_ROWS
        below = [len(cells) for cells in rows[place + 1 :] if filled(cells)]
        if is_title and widths[place] > 1 and 2 * below.count(len(rows[place])) > len(below):
            return place
    return first


def above_header(path: Path, rows: Sequence[Sequence[Any]]) -> Iterator[Drop]:
    """A title is no record. More rows than a title has are accounted for."""
    found = [(number, texts) for number, cells in enumerate(rows, 1) if (texts := filled(cells))]
    if len(found) > MOST_TITLE_ROWS:
        yield from (Drop(f"{path}:{number}", "above_header", texts) for number, texts in found)
    elif found:
        note_title(path, len(rows) + 1)


def note_title(path: Path, header_line: int) -> None:
    notice(f"{path}:{header_line} is the header, and what is above it is taken for a title.")


def _begins_a_record(cell: Any, header: list[str] | None) -> bool:
    """Its row is then neither blank nor the header again."""
    return isinstance(cell, str) and cell.strip() not in ("", header and header[0])


def under_header(
    path: Path, rows: Iterable[tuple[int, Sequence[Any]] | Drop], wanted: Wanted
) -> Iterator[Row | Drop]:
    """`rows` begin with the header, unless the columns are given as numbers."""
    header: list[str] | None = None
    places, width, remaining = wanted.numbers, 0, iter(rows)
    head = list(islice(remaining, ROWS_SEARCHED))
    widths = [len(row[1]) for row in head if not isinstance(row, Drop) and filled(row[1])]
    if places and widths and (width := mode(widths)) <= max(places.values()):
        raise UserError(f"{path} has {width} columns, so `columns` cannot choose a later one.")
    for row in chain(head, remaining):
        if isinstance(row, Drop):
            yield row
            continue
        source, cells = f"{path}:{row[0]}", row[1]
        if width and len(cells) == width and _begins_a_record(cells[0], header):  # As nearly all do.
            yield Row(source, {key: cells[place] for key, place in places.items()})
            continue
        if not (texts := filled(cells)):
            continue
        if not width:
            if wanted.lacking(texts):
                raise wanted.refusal(source, texts)
            places, width, header = wanted.places(source, texts), len(texts), texts
            continue
        if len(cells) < width or len(texts) > width:
            yield Drop(source, "wrong_width", texts)
        elif texts == header and width > 1:  # Of files that were joined.
            yield Drop(source, "repeated_header", texts)
        else:
            yield Row(source, {key: cells[place] for key, place in places.items()})
