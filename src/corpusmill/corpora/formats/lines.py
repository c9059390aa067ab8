"""`lines`: a sentence per line, in one language."""

from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.lines import is_garbled, read_lines
from corpusmill.corpora.records import Drop, Record, one_line


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    last_filled = 0
    for number, line in enumerate(read_lines(path, encoding), 1):
        text, repairs = one_line(line)
        if not text:
            continue
        yield from (
            Drop(f"{path}:{blank}", "empty", {"text": ""}) for blank in range(last_filled + 1, number)
        )
        last_filled, source, data = number, f"{path}:{number}", {"text": text}
        yield Drop(source, "invalid_utf8", data) if is_garbled(text) else Record(source, data, repairs)
