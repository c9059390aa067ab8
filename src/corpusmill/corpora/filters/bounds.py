"""`min` and `max`: a cut on any column that holds numbers."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from corpusmill.core.errors import UserError, suggest
from corpusmill.corpora.batches import Batch
from corpusmill.corpora.columns import Mask, rows_of
from corpusmill.corpora.filters.settings import Filters
from corpusmill.corpora.ledger import BatchFilter
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.text.numbers import Numbers

REASONS = ("not_a_number", "below_min", "above_max")


class Bounds:
    def __init__(self, settings: Filters) -> None:
        self._least, self._most = settings.min or {}, settings.max or {}
        self.columns = list(self._least | self._most)
        self._numbers = Numbers()
        self._last: tuple[Batch, list[str | None]] | None = None

    def sifted(self, entries: Iterable[Record | Drop]) -> Iterator[Record | Drop]:
        for entry in entries:
            reason = self._reason(entry.source, entry.data) if isinstance(entry, Record) else None
            yield Drop(entry.source, reason, entry.data) if reason else entry

    def on_batches(self) -> dict[str, BatchFilter]:
        return {reason: partial(self._flags, reason) for reason in REASONS if self.columns}

    def _flags(self, reason: str, batch: Batch, kept: Mask) -> Mask:
        if self._last is None or self._last[0] is not batch:
            reasons: list[str | None] = [None] * len(batch)
            for row in rows_of(kept):
                columns = batch.carried[row] if batch.carried else {}
                reasons[row] = self._reason(f"{batch.files[0]}:{batch.numbers[row]}", columns)
            self._last = batch, reasons
        return np.array([each == reason for each in self._last[1]], bool)

    def _reason(self, source: str, data: Mapping[str, Any]) -> str | None:
        for column in self.columns:
            if column not in data:
                raise lacking(source, column, data, "filters")
            if (value := self._numbers.read(source, column, data[column])) is None:
                return "not_a_number"
            if value < self._least.get(column, -math.inf):
                return "below_min"
            if value > self._most.get(column, math.inf):
                return "above_max"
        return None


def lacking(source: str, column: str, found: Collection[str], key: str) -> UserError:
    hint = suggest(column, found) if found else "Add it to the table's `columns`."
    return UserError(f"{source}: this record has no '{column}', which `{key}` names. {hint}")
