"""What the shards of a large text tell the step that cleans it: the rows of each batch to drop, by reason.

Finding duplicates needs all the rows that came before, so for that filter they give the rows' fingerprints.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from corpusmill.core.io.compression import open_zst
from corpusmill.corpora.batches import Batch
from corpusmill.corpora.columns import Mask, rows_of
from corpusmill.corpora.filters.sentences import DUPLICATE, SentenceFilters
from corpusmill.corpora.filters.settings import Filters
from corpusmill.corpora.ledger import BatchFilter
from corpusmill.corpora.records import write_lines

Verdict = dict[str, Any]


def judge(batch: Batch, filters: SentenceFilters, settings: Filters) -> Verdict:
    """As `Ledger.sift` would."""
    kept, verdict = np.ones(len(batch), bool), Verdict()
    for reason, flags in filters.chosen_by(settings).items():
        if reason == DUPLICATE:
            verdict[reason] = b64encode(filters.fingerprints(batch).astype("<u8").tobytes()).decode()
        else:
            verdict[reason] = rows_of(flags(batch, kept) & kept)
            kept[verdict[reason]] = False
    return verdict


def following(verdict: Verdict, filters: SentenceFilters) -> dict[str, BatchFilter]:
    """Filters that only repeat a shard's answers, and find the duplicates by its fingerprints."""

    def answer(rows: list[int]) -> BatchFilter:
        def flags(batch: Batch, kept: Mask) -> Mask:
            dropped = np.zeros(len(batch), bool)
            dropped[rows] = True
            return dropped

        return flags

    def duplicates(batch: Batch, kept: Mask) -> Mask:
        return filters.repeats(np.frombuffer(b64decode(verdict[DUPLICATE]), "<u8"), kept)

    return {reason: duplicates if reason == DUPLICATE else answer(rows) for reason, rows in verdict.items()}


def write_verdicts(path: Path, verdicts: Iterable[Verdict]) -> None:
    write_lines(path, (orjson.dumps(each, option=orjson.OPT_APPEND_NEWLINE) for each in verdicts))


def read_verdicts(paths: Iterable[Path]) -> Iterator[Verdict]:
    for path in paths:
        with open_zst(path) as file:
            yield from map(orjson.loads, file)
