"""table.md, whose columns line up in a terminal too."""

import re
import textwrap
from collections.abc import Iterator

from rich.cells import cell_len

from corpusmill.workflow.experiments.summary import Summary
from corpusmill.workflow.experiments.table import DAGGER, Table, Text, differences_table, notes, scores_table

# An underscore within a word, and a sign before a space, mean nothing to Markdown.
MARKUP = re.compile(r"[\\`*|\[\]~$]|[<&](?! )|(?<![^\W_])_|_(?![^\W_])")
STARTS_A_BLOCK = re.compile(r"^(\d*)([-+#>=]|[.)](?= ))")
NOTE_WIDTH = 110


def markdown(summary: Summary) -> str:
    tables = [
        "\n".join(_lines(table))
        for table in (scores_table(summary), differences_table(summary))
        if table.rows
    ]
    return "\n\n".join([*tables, *map(_paragraph, notes(summary))]) + "\n"


def _escaped(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", text)


def _paragraph(note: str) -> str:
    lines = textwrap.wrap(_escaped(note), NOTE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(STARTS_A_BLOCK.sub(r"\1\\\2", line) for line in lines)


def _set(text: Text) -> str:
    words = _escaped(text.words)
    return (f"**{words}**" if text.is_best else words) + f" {DAGGER}" * text.is_significant


def _lines(table: Table) -> Iterator[str]:
    rows = [list(map(_escaped, table.heads)), *(list(map(_set, row)) for row in table.rows)]
    widths = [max(3, *map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        yield f"| {' | '.join(cells)} |"
