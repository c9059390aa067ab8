"""The examples of a corpus that share a value of one of its columns, for `score_by`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json_lines
from corpusmill.core.steps.job import Job

COLUMNS, COLUMNS_OF = "columns", "columns_of"
"""A scoring step's input with each example's values, and its setting that says which file is whose."""


def group_name(corpus: str, column: str, value: str) -> str:
    """In place of the corpus in scores.tsv. No corpus has `[` in its name, and no column has `=`."""
    return f"{corpus}[{column}={value}]"


def group_in(name: str) -> tuple[str, str] | None:
    """The column and the value, or None for a whole corpus."""
    column, is_group, value = name.partition("[")[2].partition("=")
    return (column, value[:-1]) if is_group else None


def groups_of(job: Job, corpus: str, rows: Sequence[Any]) -> Iterator[tuple[str, list[Any]]]:
    """Each group's name and rows, column by column and in the order of the values."""
    files = dict(zip(job.plan["settings"].get(COLUMNS_OF, ()), job.inputs(COLUMNS), strict=True))
    if not (examples := list(read_json_lines(files[corpus])) if corpus in files else []):
        return
    if len(examples) != len(rows):
        raise UserError(
            f"'{corpus}' has {len(examples):,} examples and {len(rows):,} predictions, so there is no "
            "telling which value is whose. Remove `score_by`."
        )
    for column in (column for column in job.setting("score_by") if column in examples[0]):
        groups = defaultdict(list)
        for example, row in zip(examples, rows, strict=True):
            groups[example[column]].append(row)
        for value in sorted(groups, key=lambda value: (len(value) if value.isdecimal() else 0, value)):
            yield group_name(corpus, column, value), groups[value]
