"""`mnli`: GLUE's tab-separated files. Columns are found by name, and quotes mean nothing."""

from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.lines import is_garbled, read_lines
from corpusmill.corpora.labels import MNLI_LABELS
from corpusmill.corpora.records import Drop, Record, one_line


def clean(text: str) -> str:
    """Megatron-LM's cleaning, so that scores compare with its published ones."""
    text = " ".join(text.split())
    for _ in range(3):
        text = text.replace(" . ", ". ")
    return text


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    rows = ((number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip())
    number, first = next(rows, (1, ""))
    header = _header(f"{path}:{number}", first)
    for index, (number, line) in enumerate(rows):
        source = f"{path}:{number}"
        cells = line.split("\t")
        if is_garbled(line):
            yield Drop(source, "invalid_utf8", line)
        elif len(cells) < len(header) or any(cell.strip() for cell in cells[len(header) :]):
            yield Drop(source, "wrong_width", line)
        else:
            yield _example(source, dict(zip(header, cells, strict=False)), index)


def _header(source: str, line: str) -> list[str]:
    header = [name.strip().lower() for name in line.rstrip().split("\t")]
    if "sentence1" not in header or "sentence2" not in header:
        raise UserError(
            f"{source}: this is not MNLI's header. It must name the columns sentence1, sentence2 and (but "
            f"for a test file) gold_label, separated by tabs and without quotes. Found: {line[:120]!r}"
        )
    if "gold_label" not in header and (labels := [name for name in header if "label" in name]):
        raise UserError(f"{source}: there is a column '{labels[-1]}' but no gold_label. Rename the column.")
    if twice := [name for name in ("sentence1", "sentence2", "gold_label") if header.count(name) > 1]:
        raise UserError(f"{source}: the column {twice[0]} is there twice. Remove or rename one.")
    return header


def _example(source: str, row: dict[str, str], index: int) -> Record | Drop:
    (text_a, repairs_a), (text_b, repairs_b) = one_line(row["sentence1"]), one_line(row["sentence2"])
    label = row["gold_label"].strip().lower() if "gold_label" in row else None
    identifier = row.get("index", str(index)).strip()
    data = {"text_a": clean(text_a), "text_b": clean(text_b), "label": label, "id": identifier}
    if not text_a or not text_b:
        return Drop(source, "empty", data)
    if label is not None and label not in MNLI_LABELS:
        return Drop(source, "invalid_label", data)
    return Record(source, data, repairs_a + repairs_b)
