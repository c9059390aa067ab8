"""`tsv`: a pair per line, with a tab between its sides. Quotes mean nothing."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from corpusmill.core.lines import is_garbled, read_lines
from corpusmill.corpora.records import Drop, Record, one_line


def read(path: Path, encoding: str, languages: Sequence[str]) -> Iterator[Record | Drop]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        source, cells = f"{path}:{number}", line.split("\t")
        if not line.strip() or (number == 1 and cells == list(languages)):
            continue
        if is_garbled(line) or len(cells) != 2:
            yield Drop(source, "invalid_utf8" if is_garbled(line) else "wrong_width", line)
            continue
        (text_a, repairs_a), (text_b, repairs_b) = map(one_line, cells)
        data = {"translation": dict(zip(languages, (text_a, text_b), strict=True))}
        yield (
            Record(source, data, repairs_a + repairs_b) if text_a and text_b else Drop(source, "empty", data)
        )
