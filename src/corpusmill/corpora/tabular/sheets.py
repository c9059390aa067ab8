"""Spreadsheets. A cell has the type that it was given there, and a formula its last value."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from corpusmill.core.errors import UserError, suggest
from corpusmill.corpora.records import Drop
from corpusmill.corpora.settings import Reading
from corpusmill.corpora.tabular.headings import (
    ROWS_SEARCHED,
    Row,
    Wanted,
    above_header,
    filled,
    header_place,
    likeness,
    under_header,
)


def read(path: Path, settings: Reading, wanted: Wanted) -> Iterator[Row | Drop]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            if settings.sheet and settings.sheet not in book.sheet_names:
                hint = suggest(settings.sheet, book.sheet_names)
                raise UserError(f"{path} has no sheet '{settings.sheet}'. {hint}")
            sheets = {
                name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                for name in ([settings.sheet] if settings.sheet else book.sheet_names)
            }
    except (CalamineError, OSError) as error:
        raise UserError(f"{path} cannot be read as a spreadsheet ({error}). Check the `format`.") from None
    starts = {
        name: 0 if wanted.numbers else header_place(rows[:ROWS_SEARCHED], wanted)
        for name, rows in sheets.items()
        if any(map(filled, rows))
    }
    if not starts:
        return
    headers = {name: sheets[name][start] for name, start in starts.items()}
    fitting = [name for name in headers if wanted.numbers or not wanted.lacking(filled(headers[name]))]
    if fitting[1:]:
        raise UserError(f"{path} has these columns in {' and in '.join(fitting)}. Choose one with `sheet`.")
    name = max(headers, key=lambda name: likeness(headers[name], wanted))
    rows = enumerate((list(map(_typed, row)) for row in sheets[name][starts[name] :]), starts[name] + 1)
    # Cells cannot slip into the next column here, so one beside the table is only a note.
    width = None if wanted.numbers else len(filled(headers[name]))
    yield from above_header(path, sheets[name][: starts[name]])
    yield from under_header(path, ((number, cells[:width]) for number, cells in rows), wanted)


def _typed(cell: Any) -> Any:
    """A spreadsheet holds even a whole number as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
