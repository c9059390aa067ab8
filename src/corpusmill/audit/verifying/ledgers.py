"""Whether a step's ledger adds up: in itself, with its saved drops, with its output and with its corpora."""

from collections import Counter
from collections.abc import Container, Iterator

from corpusmill.audit.findings import Finding
from corpusmill.audit.runs import Run
from corpusmill.audit.stored import UNREADABLE, count_rows, has_rows
from corpusmill.core.io.digests import digest_file
from corpusmill.core.io.files import read_json, read_json_lines, read_versioned
from corpusmill.core.provenance.receipts import Receipt
from corpusmill.corpora.ledger import LEDGER_VERSION


def kept_file(receipt: Receipt) -> str | None:
    """The output that has a row for each record that the step's ledger calls kept."""
    outputs = receipt["plan"]["outputs"]
    found = [path for key, path in outputs.items() if key not in ("ledger", "dropped") and has_rows(path)]
    return found[0] if "ledger" in outputs and len(found) == 1 else None


def check_ledger(run: Run, step: str, intact: Container[str]) -> list[Finding]:
    """Files that are not `intact` have been reported already."""
    path = run.receipts[step]["plan"]["outputs"]["ledger"]
    try:
        faults = list(_faults(run, run.receipts[step], intact))
    except UNREADABLE as error:
        faults = [f"cannot be added up ({type(error).__name__}: {error})"] if path in intact else []
    return [Finding("ledger", step, path, f"This ledger {fault}.") for fault in faults]


def _faults(run: Run, receipt: Receipt, intact: Container[str]) -> Iterator[str]:
    outputs = receipt["plan"]["outputs"]
    ledger = read_versioned(run.root / outputs["ledger"], LEDGER_VERSION)
    read, kept, dropped = ledger["read"], ledger["kept"], Counter(ledger["dropped"])
    if read != kept + dropped.total():
        yield f"has {read:,} records read, but {kept:,} kept and {dropped.total():,} dropped"
    for repair, count in ledger["repaired"].items():
        if count > kept:
            yield f"has {count:,} repairs of {repair} in {kept:,} kept records"
    if outputs["dropped"] in intact:
        saved = Counter(drop["reason"] for drop in read_json_lines(run.root / outputs["dropped"]))
        for reason in sorted(reason for reason in saved | dropped if saved[reason] != dropped[reason]):
            yield f"has {dropped[reason]:,} dropped as {reason}, and its saved drops have {saved[reason]:,}"
    if (file := kept_file(receipt)) and file in intact and (held := count_rows(run.root / file)) != kept:
        yield f"has {kept:,} records kept, and {file} holds {held:,}"
    if (given := _kept_by_corpora(run, receipt)) not in (None, read):
        yield f"has {read:,} records read, and its corpora kept {given:,}"
    if "parts" in ledger and (dealt := sum(ledger["parts"].values())) != kept:
        yield f"has {kept:,} records kept, and {dealt:,} in its parts"
    for whole in receipt["inputs"].get("ledger", ()) if "whole" in receipt["inputs"] else ():
        dealt = read_json(run.root / whole["path"]).get("parts", {}).get(receipt["plan"]["settings"]["part"])
        if digest_file(run.root / whole["path"]) == whole["sha256"] and dealt != read:
            yield f"has {read:,} records read, and the split gave it {dealt}"


def _kept_by_corpora(run: Run, receipt: Receipt) -> int | None:
    """None if the step read no corpus, or one that has been read again since."""
    counts = []
    for file in (*receipt["inputs"].get("train", ()), *receipt["inputs"].get("from", ())):
        corpus = run.receipts.get(run.lineage.producer(file["path"]) or "")
        if not corpus or corpus["outputs"].get("records") != file:
            return None
        counts.append(corpus["counts"]["kept"])
    return sum(counts) if counts else None
