"""`dpr-questions`: a question, a tab and a list of answers, with CSV's quoting and no header."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from corpusmill.core.io.lines import is_garbled
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.text.json_files import is_texts
from corpusmill.corpora.text.tables import DELIMITERS, quoted_rows

# Python's parser takes several hundred bytes of memory for a character.
MAX_ANSWERS_CHARACTERS = 100_000


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    """Saved by a spreadsheet, it has the separator by which its first row is sound."""
    fitting = (each for each in DELIMITERS if isinstance(next(_read(path, encoding, each), None), Record))
    return _read(path, encoding, next(fitting, "\t"))


def _read(path: Path, encoding: str, delimiter: str) -> Iterator[Record | Drop]:
    for row in quoted_rows(path, encoding, delimiter):
        if isinstance(row, Drop):
            yield row
        elif len(row.cells) < 2 or any(cell.strip() for cell in row.cells[2:]):
            yield Drop(row.source, "wrong_width", row.cells)
        elif not is_texts(answers := _literal(row.cells[1].strip())) or is_garbled("".join(answers)):
            yield Drop(row.source, "invalid_answers", row.cells)
        elif not (question := row.cells[0].strip()):
            yield Drop(row.source, "empty", row.cells)
        else:
            yield Record(row.source, {"question": question, "answers": answers})


def _literal(cell: str) -> Any:
    """Parsed as JSON or as Python's notation, and never run."""
    if len(cell) > MAX_ANSWERS_CHARACTERS:
        return None
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(cell)
    # Python warns of a pattern's backslashes, and keeps them.
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.literal_eval(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
