"""The accounting: read equals kept plus dropped, and each drop is saved with its reason and source."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.files import write_json
from corpusmill.core.job import Job
from corpusmill.corpora.records import Drop, Record

LEDGER_VERSION = 1

Filter = Callable[[dict[str, Any]], str | None]
"""Answers None to keep a record, or the reason to drop it."""


def ledger_outputs(folder: str) -> dict[str, str]:
    return {"ledger": f"{folder}/ledger.json", "dropped": f"{folder}/dropped.jsonl"}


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
    """Yield the records that are kept, and write the job's `ledger` and `dropped` outputs.

    Against `max_dropped` a kept record weighs its `lines`, as documents are kept whole but dropped by line.
    """
    read = kept = kept_lines = 0
    dropped: Counter[str] = Counter()
    repaired: Counter[str] = Counter()
    first: dict[str, str] = {}
    # Bytes that were not UTF-8 are saved as escapes, which JSON reads back.
    with job.output("dropped").open("w", encoding="utf-8", errors="backslashreplace") as drops:
        for entry in entries:
            read += 1
            reason = entry.reason if isinstance(entry, Drop) else _first_reason(filters, entry.data)
            if reason:
                dropped[reason] += 1
                first.setdefault(reason, entry.source)
                row = {"source": entry.source, "reason": reason, "record": entry.data}
                drops.write(json.dumps(row, ensure_ascii=False) + "\n")
            elif isinstance(entry, Record):
                kept += 1
                kept_lines += lines(entry)
                if entry.repairs:
                    repaired.update(set(entry.repairs))
                yield entry

    reasons = ", ".join(f"{reason} {n:,} (first at {first[reason]})" for reason, n in dropped.most_common())
    if not read:
        raise UserError(f"{what} holds no record. {remedy}")
    if not kept:
        raise UserError(f"{what}: none of {read:,} records was kept. Dropped: {reasons}. {remedy}")
    if dropped.total() > max_dropped * (kept_lines + dropped.total()):
        raise UserError(
            f"{what}: {dropped.total():,} of {read:,} records were dropped, over the limit of "
            f"{max_dropped:.0%}: {reasons}. {remedy} If that is expected, raise the corpus's `max_dropped`."
        )
    ledger = {"read": read, "kept": kept, "dropped": dict(dropped), "repaired": dict(repaired)}
    write_json(job.output("ledger"), {"format_version": LEDGER_VERSION, **ledger})
    job.count(read=read, kept=kept)
    summary = f"kept {kept:,} of {read:,} records"
    if dropped:
        summary += f"; dropped: {reasons}"
    if repaired:
        summary += "; repaired: " + ", ".join(f"{name} {n:,}" for name, n in sorted(repaired.items()))
    job.say(summary)


def _first_reason(filters: Sequence[Filter], data: dict[str, Any]) -> str | None:
    for check in filters:
        if reason := check(data):
            return reason
    return None
