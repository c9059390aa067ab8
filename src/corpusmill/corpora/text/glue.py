"""GLUE's tab-separated files. Columns are found by name, and by default quotes mean nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import orjson

from corpusmill.core.errors import UserError
from corpusmill.core.io.lines import read_line_blocks
from corpusmill.corpora.columns import Column
from corpusmill.corpora.records import Drop, Record, Stored, one_line
from corpusmill.corpora.text.cells import Cells
from corpusmill.corpora.text.labels import clean
from corpusmill.corpora.text.tables import Table, find_table, follows_csv, split_at_tabs


@dataclass(frozen=True)
class Columns:
    """One task's column names, and the values of its label."""

    task: str
    identifier: str
    text_a: str
    text_b: str
    label: str
    labels: Sequence[str | int]

    @property
    def texts(self) -> tuple[str, str]:
        return self.text_a, self.text_b

    def read(self, path: Path, encoding: str, quoted: bool | None = None) -> Iterator[Record | Drop]:
        table = find_table(path, encoding, self.texts, quoted)
        self._check_header(table)
        for index, row in enumerate(table.by_heading()):
            yield row if isinstance(row, Drop) else self._example(*row, index)

    def read_in_blocks(
        self, path: Path, encoding: str, quoted: bool | None = None
    ) -> Iterator[Stored | Record | Drop]:
        """The same, with most records in their stored form, which is made a column at a time."""
        table = find_table(path, encoding, self.texts, quoted)
        self._check_header(table)
        is_plain = "\t" in table.first.text and not follows_csv(table.first.text, quoted)
        if not is_plain or self.identifier not in table.header:
            yield from self.read(path, encoding, quoted)
            return
        header_line, before = int(table.first.source.rpartition(":")[2]), 0
        for block in read_line_blocks(path, encoding):
            lines = Column(*block)
            above = min(max(header_line - before, 0), len(lines))
            if above < len(lines):
                yield from self._block(
                    table, path, before + above + 1, lines.cut(above)[1] if above else lines
                )
            before += len(lines)

    def _block(self, table: Table, path: Path, first: int, lines: Column) -> Iterator[Stored | Record | Drop]:
        def read_odd(row: int) -> Iterator[Record | Drop]:
            for found in table.cells_of(split_at_tabs(path, [(first + row, lines.line(row))])):
                yield found if isinstance(found, Drop) else self._example(*found, row)

        cells, place = Cells(lines, len(table.header)), {name: at for at, name in enumerate(table.header)}
        if (heading := table.first.cells[0].encode()) in (
            leading := cells.raw(0)
        ):  # Perhaps a joined file's.
            cells.odd |= [cell == heading for cell in leading]
        labels = {
            f"{label}{end}".encode(): orjson.dumps(label)
            for label in self.labels
            for end in (("", ".0") if isinstance(label, int) else ("",))
        }
        numbers = orjson.dumps([*range(first, first + len(lines))])[1:-1].split(b",")
        parts: list[bytes | list[bytes]] = [
            *(b'["%b:' % orjson.dumps(str(path))[1:-1], numbers),
            *(b'",{"text_a":"', cells.texts(place[self.text_a])),
            *(b'","text_b":"', cells.texts(place[self.text_b])),
            *(b'","label":', cells.chosen(place[self.label], labels) if self.label in place else b"null"),
            *(b',"id":"', cells.names(place[self.identifier]), b'"},[]]\n'),
        ]
        return cells.stored(parts, read_odd)

    def _check_header(self, table: Table) -> None:
        source, header = table.first.source, table.header
        if self.text_a not in header or self.text_b not in header:
            raise table.refusal(
                f"this is not {self.task}'s header. It must name the columns {self.text_a}, {self.text_b} "
                f"and (but for a test file) {self.label}, separated by tabs."
            )
        alike = [name for name in header if "label" in name or "duplicate" in name]
        if self.label not in header and alike:
            raise UserError(
                f"{source}: there is a column '{alike[-1]}' but no {self.label}. Rename the column."
            )
        if twice := [name for name in (*self.texts, self.label) if header.count(name) > 1]:
            raise UserError(f"{source}: the column {twice[0]} is there twice. Remove or rename one.")

    def _example(self, source: str, row: dict[str, str], index: int) -> Record | Drop:
        (text_a, repairs_a), (text_b, repairs_b) = one_line(row[self.text_a]), one_line(row[self.text_b])
        written = row[self.label].strip().lower() if self.label in row else None
        meant = written and _label_meant(written)
        label = next((label for label in self.labels if label == meant), written)
        identifier = row.get(self.identifier, str(index)).strip()
        data = {"text_a": clean(text_a), "text_b": clean(text_b), "label": label, "id": identifier}
        if not text_a or not text_b:
            return Drop(source, "empty", data)
        if label is not None and label not in self.labels:
            return Drop(source, "invalid_label", data)
        return Record(source, data, repairs_a + repairs_b)


def _label_meant(written: str) -> str | float:
    """NumPy saves 1 as 1.000000e+00, and a Japanese keyboard types wide letters."""
    with suppress(ValueError):
        return float(written)
    return normalize("NFKC", written)
