"""`parallel`: one file per language, aligned line by line."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.lines import is_garbled, read_lines
from corpusmill.corpora.records import Drop, Record, one_line


def read(sides: Mapping[str, Sequence[Path]], encoding: str) -> Iterator[Record | Drop]:
    (language_a, files_a), (language_b, files_b) = sides.items()
    for file_a, file_b in zip(files_a, files_b, strict=True):
        for number, line_a, line_b in _aligned(file_a, file_b, encoding):
            source = f"{file_a}:{number}"
            (text_a, repairs_a), (text_b, repairs_b) = one_line(line_a), one_line(line_b)
            data = {"translation": {language_a: text_a, language_b: text_b}}
            if is_garbled(text_a) or is_garbled(text_b):
                yield Drop(source if is_garbled(text_a) else f"{file_b}:{number}", "invalid_utf8", data)
            elif not text_a or not text_b:
                yield Drop(source if not text_a else f"{file_b}:{number}", "empty", data)
            else:
                yield Record(source, data, repairs_a + repairs_b)


def _aligned(file_a: Path, file_b: Path, encoding: str) -> Iterator[tuple[int, str, str]]:
    """Numbered pairs of lines, less the blank ones after the last record."""
    count_a = count_b = last_filled = 0
    pairs = zip_longest(read_lines(file_a, encoding), read_lines(file_b, encoding))
    for number, (line_a, line_b) in enumerate(pairs, 1):
        count_a += line_a is not None
        count_b += line_b is not None
        if not (line_a or "").strip() and not (line_b or "").strip():
            continue
        if line_a is not None and line_b is not None:
            for blank in range(last_filled + 1, number):
                yield blank, "", ""
            yield number, line_a, line_b
        last_filled = number
    # Blank lines at one side's end must not pass for translations of the other's last sentences.
    if last_filled > min(count_a, count_b):
        raise UserError(
            f"The sides differ in length: {file_a} has {count_a} lines and {file_b} has {count_b}. "
            "Line N of one must translate line N of the other; find where they part, and mend the files."
        )
