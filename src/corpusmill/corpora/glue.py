"""GLUE's tab-separated files. Columns are found by name, and quotes mean nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.lines import is_garbled, read_lines
from corpusmill.corpora.labels import clean
from corpusmill.corpora.records import Drop, Record, one_line


@dataclass(frozen=True)
class Table:
    """One task's column names, and the values of its label."""

    task: str
    identifier: str
    text_a: str
    text_b: str
    label: str
    labels: Sequence[str | int]

    def read(self, path: Path, encoding: str) -> Iterator[Record | Drop]:
        rows = ((number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip())
        number, first = next(rows, (1, ""))
        header = self._header(f"{path}:{number}", first)
        for index, (number, line) in enumerate(rows):
            source = f"{path}:{number}"
            cells = line.split("\t")
            if is_garbled(line):
                yield Drop(source, "invalid_utf8", line)
            elif len(cells) < len(header) or any(cell.strip() for cell in cells[len(header) :]):
                yield Drop(source, "wrong_width", line)
            else:
                yield self._example(source, dict(zip(header, cells, strict=False)), index)

    def _header(self, source: str, line: str) -> list[str]:
        header = [name.strip().lower() for name in line.rstrip().split("\t")]
        if self.text_a not in header or self.text_b not in header:
            raise UserError(
                f"{source}: this is not {self.task}'s header. It must name the columns {self.text_a}, "
                f"{self.text_b} and (but for a test file) {self.label}, separated by tabs and without "
                f"quotes. Found: {line[:120]!r}"
            )
        alike = [name for name in header if "label" in name or "duplicate" in name]
        if self.label not in header and alike:
            raise UserError(
                f"{source}: there is a column '{alike[-1]}' but no {self.label}. Rename the column."
            )
        if twice := [name for name in (self.text_a, self.text_b, self.label) if header.count(name) > 1]:
            raise UserError(f"{source}: the column {twice[0]} is there twice. Remove or rename one.")
        return header

    def _example(self, source: str, row: dict[str, str], index: int) -> Record | Drop:
        (text_a, repairs_a), (text_b, repairs_b) = one_line(row[self.text_a]), one_line(row[self.text_b])
        written = row[self.label].strip().lower() if self.label in row else None
        label = next((label for label in self.labels if str(label) == written), written)
        identifier = row.get(self.identifier, str(index)).strip()
        data = {"text_a": clean(text_a), "text_b": clean(text_b), "label": label, "id": identifier}
        if not text_a or not text_b:
            return Drop(source, "empty", data)
        if label is not None and label not in self.labels:
            return Drop(source, "invalid_label", data)
        return Record(source, data, repairs_a + repairs_b)
