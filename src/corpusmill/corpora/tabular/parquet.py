"""Parquet, a few rows at a time and only the columns that are asked for. A source counts rows from 1."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.core.errors import UserError
from corpusmill.core.io.compression import read_blocks
from corpusmill.corpora.records import Drop
from corpusmill.corpora.settings import Reading
from corpusmill.corpora.tabular.headings import Row, Wanted, folded
from corpusmill.corpora.tabular.nested import ITEMS_NAMED, Picker

BYTES_AT_ONCE, MOST_ROWS_AT_ONCE, ROWS_MEASURED = 4 << 20, 1000, 8


def read(path: Path, settings: Reading, wanted: Wanted) -> Iterator[Row | Drop]:
    try:
        # Without these, pyarrow holds a whole row group, which may be the whole file.
        with pq.ParquetFile(
            path, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
        ) as file:
            yield from _rows(path, file, wanted)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if path.is_file() and path.stat().st_size < 200:
            next(read_blocks(path))  # It names a Git LFS pointer as such.
        raise UserError(
            f"{path} cannot be read as Parquet ({error}). Check the `format`, and that it was fetched whole."
        ) from None


def _rows(path: Path, file: Any, wanted: Wanted) -> Iterator[Row]:
    tops = {
        heading: field.name for field in file.schema_arrow for heading in _headings(field.name, field.type)
    }
    for name in (field.name for field in file.schema_arrow if pa.types.is_map(field.type)):
        asked = (each[0] for each in wanted.required.values())  # Only its rows know a map's keys.
        tops |= {heading: name for heading in asked if folded(heading).startswith(f"{folded(name)}.")}
    # Spark and pandas keep the column that they partition by in the folders' names.
    named = (map(unquote, folder.split("=", 1)) for folder in path.parent.parts if "=" in folder)
    partitions = {name: value for name, value in named if name not in tops}
    if wanted.lacking(headings := [*tops, *partitions]):
        raise wanted.refusal(path, headings)
    chosen = {key: headings[place] for key, place in wanted.places(str(path), headings).items()}
    picker = Picker(Wanted({key: (heading,) for key, heading in chosen.items()}))
    names, number = _label_names(file, chosen.get("label")), 0
    columns = list(dict.fromkeys(tops[heading] for heading in chosen.values() if heading in tops))
    for group in range(file.num_row_groups):
        size = _rows_at_once(file, group, columns)
        for batch in file.iter_batches(size, [group], columns, use_threads=False):
            for values in zip(*(_plain(batch[name]) for name in columns), strict=True):
                row = picker.row(
                    f"{path}:{(number := number + 1)}", partitions | dict(zip(columns, values, strict=True))
                )
                if names and isinstance(label := row.values["label"], int):
                    row.values["label"] = None if label < 0 else names.get(label, label)
                yield row


def _rows_at_once(file: Any, group: int, columns: list[str]) -> int:
    """A text that recurs is stored once, so the first rows may tell more than the row group's size does."""
    about = file.metadata.row_group(group)
    first = next(file.iter_batches(ROWS_MEASURED, [group], columns, use_threads=False), None)
    each = max(about.total_byte_size / max(about.num_rows, 1), first.nbytes / len(first) if first else 1, 1)
    return min(MOST_ROWS_AT_ONCE, 1 + int(BYTES_AT_ONCE / each))


def _headings(name: str, kind: Any) -> Iterator[Any]:
    yield name
    if pa.types.is_struct(kind):
        yield from (heading for field in kind for heading in _headings(f"{name}.{field.name}", field.type))
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        for item in range(ITEMS_NAMED):
            yield from _headings(f"{name}.{item}", kind.value_type)


def _plain(column: Any) -> Any:
    """A float32's 0.7 stays 0.7, and does not become 0.699999988, which `min: 0.7` would drop."""
    if (as_text := _with_floats_as(pa.string(), column.type)) != column.type:
        column = column.cast(as_text).cast(_with_floats_as(pa.float64(), column.type))
    return column.to_pylist(maps_as_pydicts="lossy")


def _with_floats_as(other: Any, kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_floats_as(other, field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(kind.value_field.with_type(_with_floats_as(other, kind.value_type)))
    return other if pa.types.is_float32(kind) else kind


def _label_names(file: Any, heading: str | None) -> dict[int, str]:
    """Hugging Face stores a label as a number, and the names beside the schema."""
    with suppress(LookupError, TypeError, ValueError):
        features = json.loads(file.schema_arrow.metadata[b"huggingface"])["info"]["features"]
        return dict(enumerate(features[heading]["names"]))
    return {}
