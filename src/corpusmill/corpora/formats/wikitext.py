"""`wikitext`: articles that each begin with ` = Title = `."""

import re
from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.io.lines import read_lines
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.text.documents import gather

TITLE = re.compile(r"= [^=].* =|= [^=] =")


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    return gather(path, read_lines(path, encoding), _is_title)


def _is_title(before: str, line: str, after: str) -> bool:
    # The legends of tables can look like titles, but do not stand between blank lines.
    return not before and not after and TITLE.fullmatch(line) is not None
