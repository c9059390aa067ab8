"""The accounting: read equals kept plus dropped, and each drop is saved with its reason and source."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import write_json
from corpusmill.core.io.lines import SET_ENCODING
from corpusmill.core.steps.job import Job
from corpusmill.corpora.batches import Batch
from corpusmill.corpora.columns import Mask, rows_of
from corpusmill.corpora.records import Drop, Record

LEDGER_VERSION = 1
# Such drops are a choice among sound records, and do not count against `max_dropped`.
ASKED_FOR = ("below_min", "above_max", "not_sampled", "in_no_part", "repeated_caption")
# These are sound records too, but of no use to the corpus, and its files may hold any number of them.
SET_ASIDE = ("other_languages", "metadata", "no_reference", "test_suite", "empty_article")
REASONS_SHOWN = 20
WRONG_LANGUAGE = "wrong_language"

Filter = Callable[[dict[str, Any]], str | None]
"""Answers None to keep a record, or the reason to drop it."""
BatchFilter = Callable[[Batch, Mask], Mask]
"""Given a batch and its rows that are still kept, flags the rows to drop."""


def ledger_outputs(folder: str) -> dict[str, str]:
    return {"ledger": f"{folder}/ledger.json", "dropped": f"{folder}/dropped.jsonl"}


class Ledger:
    """Within `with`, it writes the job's `ledger` and `dropped` outputs, or refuses the data.

    A shard's job has a `tally` in place of the ledger, and refuses nothing: limits are for a whole corpus.
    """

    def __init__(self, job: Job, *, what: str, remedy: str, max_dropped: float = 1) -> None:
        self._job, self._what, self._remedy, self._max_dropped = job, what, remedy, max_dropped
        self._kept = self._kept_lines = 0
        self._dropped: Counter[str] = Counter()
        self._repaired: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self.parts: dict[str, int] = {}
        """Of a corpus that is split: the kept records of each part."""
        self._checked_for: dict[str, None] = {}

    def __enter__(self) -> Self:
        # Bytes that were not UTF-8 are saved as escapes, which JSON reads back.
        self._drops = self._job.output("dropped").open("w", encoding="utf-8", errors="backslashreplace")
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._drops.close()
        if error is None and "tally" in self._job.plan["outputs"]:
            self._write_tally()
        elif error is None:
            self._close()

    def keep(self, records: int, lines: int, repairs: Iterable[tuple[str, ...]]) -> None:
        """Against `max_dropped` they weigh their `lines`, as documents are kept whole but dropped by line."""
        self._kept += records
        self._kept_lines += lines
        for of_one_record in filter(None, repairs):
            self._repaired.update(set(of_one_record))

    def drop(self, drop: Drop) -> None:
        self._dropped[drop.reason] += 1
        self._first.setdefault(drop.reason, drop.source)
        row = {"source": drop.source, "reason": drop.reason, "record": drop.data}
        self._drops.write(json.dumps(row, ensure_ascii=False) + "\n")

    def take_back(self, drop: Drop, repairs: tuple[str, ...]) -> None:
        """Drop a record that was counted as kept."""
        self._kept, self._kept_lines = self._kept - 1, self._kept_lines - 1
        if repairs:
            self._repaired -= Counter(set(repairs))
        self.drop(drop)

    def add_shard(self, tally: Mapping[str, Any], dropped: Path) -> None:
        """The next one's outputs, as if its records had been counted here."""
        self.keep(tally["kept"], tally["kept_lines"], ())
        self._dropped.update(dict(tally["dropped"]))
        self._repaired.update(dict(tally["repaired"]))
        self._first = tally["first"] | self._first
        self.note_language_filter(tally["checked_for"])
        with dropped.open(encoding="utf-8", newline="") as drops:
            shutil.copyfileobj(drops, self._drops)

    def _write_tally(self) -> None:
        """Counts are in lists, since the order in which reasons first came decides ties in a message."""
        tally = {"kept": self._kept, "kept_lines": self._kept_lines, "first": self._first}
        tally |= {"dropped": [*self._dropped.items()], "repaired": [*self._repaired.items()]}
        write_json(self._job.output("tally"), tally | {"checked_for": [*self._checked_for]})

    def dropped_as(self, reason: str) -> int:
        return self._dropped[reason]

    def note_language_filter(self, languages: Iterable[str]) -> None:
        """The ledger then names those of them that the identifier does not know."""
        self._checked_for |= dict.fromkeys(languages)

    def sift(self, batch: Batch, filters: Mapping[str, BatchFilter]) -> Mask:
        """The rows that are kept. `filters` are by reason, and the first to flag a row drops it."""
        self.note_language_filter(batch.columns if WRONG_LANGUAGE in filters else ())
        drops = dict(batch.faults)
        kept = np.ones(len(batch), bool)
        kept[list(drops)] = False
        for reason, flags in filters.items():
            for row in rows_of(flags(batch, kept) & kept):
                drops[row] = Drop(batch.source(row), reason, batch.data(row))
                kept[row] = False
        for row in sorted(drops):
            self.drop(drops[row])
        count = len(batch) - len(drops)
        self.keep(count, count, (repairs for row, repairs in batch.repairs.items() if kept[row]))
        return kept

    def _close(self) -> None:
        what, remedy, kept, dropped = self._what, self._remedy, self._kept, self._dropped
        read, aside = kept + dropped.total(), sum(dropped[why] for why in SET_ASIDE)
        commonest, unasked = (
            dropped.most_common(REASONS_SHOWN),
            read - kept - aside - sum(dropped[why] for why in ASKED_FOR),
        )
        reasons = ", ".join(f"{why} {n:,} (first at {self._first[why]})" for why, n in commonest)
        if 2 * dropped["invalid_utf8"] > dropped.total():  # Files of a line or two cannot tell by themselves.
            remedy = SET_ENCODING
        if not read:
            raise UserError(f"{what} holds no record. {remedy}")
        if not kept:
            raise UserError(f"{what}: none of {read:,} records was kept. Dropped: {reasons}. {remedy}")
        if unasked > self._max_dropped * (self._kept_lines + dropped.total() - aside):
            raise UserError(
                f"{what}: {unasked:,} of {read - aside:,} records were dropped, over the limit of "
                f"{self._max_dropped:.0%}: {reasons}. {remedy} If that is expected, raise the corpus's "
                "`max_dropped`."
            )
        ledger = {"read": read, "kept": kept, "dropped": dict(dropped), "repaired": dict(self._repaired)}
        ledger |= {"parts": self.parts} if self.parts else {}
        if self._checked_for:
            from corpusmill.corpora.filters.wrong_language import unchecked  # Other steps do not wait for it.

            ledger |= {"unchecked": languages} if (languages := unchecked(self._checked_for)) else {}
        write_json(self._job.output("ledger"), {"format_version": LEDGER_VERSION, **ledger})
        self._job.count(read=read, kept=kept)
        summary = f"kept {kept:,} of {read:,} records"
        if dropped:
            summary += f"; dropped: {reasons}"
        if self._repaired:
            summary += "; repaired: " + ", ".join(f"{how} {n:,}" for how, n in sorted(self._repaired.items()))
        self._job.say(summary)


def account(
    job: Job,
    entries: Iterable[Record | Drop],
    filters: Sequence[Filter] = (),
    *,
    what: str,
    remedy: str,
    max_dropped: float = 1,
    lines: Callable[[Record], int] = lambda record: 1,
) -> Iterator[Record]:
    """Yield the records that are kept, and write the job's ledger."""
    with Ledger(job, what=what, remedy=remedy, max_dropped=max_dropped) as ledger:
        for entry in entries:
            if isinstance(entry, Drop):
                ledger.drop(entry)
            elif reason := _first_reason(filters, entry.data):
                ledger.drop(Drop(entry.source, reason, entry.data))
            else:
                ledger.keep(1, lines(entry), [entry.repairs])
                yield entry


def _first_reason(filters: Sequence[Filter], data: dict[str, Any]) -> str | None:
    for check in filters:
        if reason := check(data):
            return reason
    return None
