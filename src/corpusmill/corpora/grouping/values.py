"""Each example's values, from its record or else from the further fields of its raw file."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any
from unicodedata import normalize

from corpusmill.core.errors import UserError, suggest
from corpusmill.core.io.files import read_json_lines, write_json_lines
from corpusmill.core.scoring.groups import COLUMNS
from corpusmill.core.steps.job import Job
from corpusmill.corpora.carried import RESERVED
from corpusmill.corpora.formats import commonvoice, mnli, qqp
from corpusmill.corpora.markup.segments import layout_of, segments_of
from corpusmill.corpora.records import Drop, Record, one_line, read_records
from corpusmill.corpora.scored import are_scored
from corpusmill.corpora.text.json_files import array_objects, line_objects
from corpusmill.corpora.text.tables import find_table

MIXED = "(mixed)"
"""The value of an example that was cut from records with different ones."""
MANY_VALUES = 1000

Fields = Iterable[Record | Drop | tuple[str, dict[str, str]]]


def _of_lines(path: Path, encoding: str) -> Fields:
    return line_objects(path, encoding, lambda row: None)


def _of_array(path: Path, encoding: str) -> Fields:
    return array_objects(path, encoding, lambda item: None)


def _of_table(headings: Collection[str], path: Path, encoding: str, quoted: bool | None = None) -> Fields:
    table = find_table(path, encoding, headings, quoted)
    return table.by_heading(range(1, len(table.first.cells) + 1))


def _of_set(path: Path, encoding: str) -> Fields:
    """What each segment's `doc` says of it. A file may have several documents on one line."""
    found: dict[str, dict[str, str]] = {}
    for segment in segments_of(path, encoding, layout_of(path, encoding)):
        own = found.setdefault(segment.source, dict(segment.document))
        own |= {key: MIXED for key in {*own, *segment.document} if own.get(key) != segment.document.get(key)}
    return found.items()


# These formats' records leave out what no model reads, such as MNLI's genre. Were it added to them, the
# training data would change, and models would train again.
FIELDS: dict[str, Callable[..., Fields]] = {
    **dict.fromkeys(("nemo", "jsonl", "lambada", "race"), _of_lines),
    **dict.fromkeys(("jasper", "dpr-train"), _of_array),
    "mnli": partial(_of_table, mnli.COLUMNS.texts),
    "qqp": partial(_of_table, qqp.COLUMNS.texts),
    "commonvoice": partial(_of_table, commonvoice.HEADINGS),
    "parallel": _of_set,
}


def lacking_column(corpus: str, column: str, known: Collection[str]) -> str:
    hint = suggest(column, known) if known else "It carries none."
    return (
        f"'{corpus}' has no column '{column}'. {hint} A table carries those that its `columns` name, and "
        "`apply` can add one to any corpus."
    )


def write_columns(job: Job) -> None:
    """A line for each scored record; or none at all, if the corpus has none of the columns."""
    corpus, path = job.setting("corpus"), job.input("records")
    records = list(compress(read_records(path), are_scored(path, job.setting("pair"))))
    fields = _fields(job, records)
    rows = [fields.get(record.source, {}) | record.data for record in records]
    known = {key.removeprefix("carried_") for row in rows for key in row} - RESERVED
    for column in (column for column in job.setting("score_by") if column not in known):
        if job.setting("required"):
            raise UserError(f"score_by: {lacking_column(corpus, column, known)}")
        job.say(f"Note: '{corpus}' has no column '{column}', and so is not scored by it.")
    columns = [column for column in job.setting("score_by") if column in known]
    values = [{key: _as_text(row.get(f"carried_{key}", row.get(key))) for key in columns} for row in rows]
    for column in columns:
        if (count := len({row[column] for row in values})) > MANY_VALUES:
            job.say(f"Warning: '{column}' has {count:,} values in '{corpus}', and each will get its scores.")
    job.count(examples=write_json_lines(job.output(COLUMNS), filter(None, values)))


def _fields(job: Job, records: Iterable[Record]) -> dict[str, dict[str, Any]]:
    """By source. The plan has the digests of the files that the records name."""
    if "fields" not in job.plan["settings"]:
        return {}
    (form, *options), sources = job.setting("fields"), {record.source for record in records}
    files = sorted({source.rpartition(":")[0] for source in sources})
    rows = (row for file in files for row in FIELDS[form](Path(file), *options) if not isinstance(row, Drop))
    return {row[0]: row[1] for row in rows if row[0] in sources}


def _as_text(value: Any) -> str:
    """A spreadsheet's 3.0 is 3, and an example without a value has the empty one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return normalize("NFC", one_line(text)[0])


def spread_columns(job: Job, origins: Iterable[Iterable[int]]) -> None:
    """`origins` has, for each example, the places in its corpus of the records that it was cut from."""
    records = list(read_json_lines(job.input(COLUMNS)))

    def examples() -> Iterator[dict[str, str]]:
        for places in map(list, origins if records else ()):
            found = {column: {records[place][column] for place in places} for column in records[0]}
            yield {column: values.pop() if len(values) == 1 else MIXED for column, values in found.items()}

    job.count(examples=write_json_lines(job.output(COLUMNS), examples()))
