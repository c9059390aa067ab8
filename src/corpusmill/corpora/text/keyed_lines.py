"""Tables of lines by their first word, as Kaldi keeps them. They are held on disk, so memory stays flat."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from corpusmill.core.errors import UserError
from corpusmill.core.io.lines import read_lines


class Line(NamedTuple):
    key: str
    source: str
    rest: str
    """What follows the key."""


def keyed_lines(path: Path, encoding: str) -> Iterator[Line]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line.strip():
            key, *rest = line.split(maxsplit=1)
            yield Line(key, f"{path}:{number}", "".join(rest).strip())


class Table:
    """The first line that came with each key, in their order."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        self._run("CREATE TABLE lines (key BLOB UNIQUE, source BLOB, rest BLOB)")
        self._count = 0

    def add(self, line: Line) -> Line | None:
        """The earlier line with its key, if there is one."""
        if not self._run("INSERT OR IGNORE INTO lines VALUES (?, ?, ?)", list(map(_stored, line))).rowcount:
            return self.get(line.key)
        self._count += 1
        return None

    def get(self, key: str) -> Line | None:
        row = self._count and self._run("SELECT * FROM lines WHERE key = ?", [_stored(key)]).fetchone()
        return _line(row) if row else None

    def __iter__(self) -> Iterator[Line]:
        return map(_line, self._run("SELECT * FROM lines ORDER BY rowid"))

    def __len__(self) -> int:
        return self._count


@contextmanager
def table(path: Path | None = None, encoding: str = "utf-8") -> Iterator[Table]:
    """Empty without a file. SQLite makes its own temporary one, which no kill leaves behind."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            found = Table(database)
            for line in keyed_lines(path, encoding) if path and path.exists() else ():
                if (first := found.add(line)) and first.rest != line.rest:
                    where = f"{line.source}: '{line.key}' is also at {first.source}"
                    raise UserError(f"{where}, with another value. Remove one.")
            yield found
    except sqlite3.OperationalError as error:
        raise UserError(
            f"No temporary table can be written ({error}). Set TMPDIR to a folder with room."
        ) from None


def _stored(text: str) -> bytes:
    return text.encode(errors="surrogatepass")  # A line need not be UTF-8.


def _line(row: tuple[bytes, ...]) -> Line:
    return Line(*(cell.decode(errors="surrogatepass") for cell in row))
