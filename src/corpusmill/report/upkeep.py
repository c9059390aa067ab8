"""Keeping a report current. It is no step and has no receipt, but names the state that it shows."""

import hashlib
import sys
from contextlib import suppress
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.files import write_text
from corpusmill.core.home import WORKFLOW
from corpusmill.core.lineage import OUTLINE, RESOLVED
from corpusmill.core.locks import is_held
from corpusmill.core.steps import Results

REPORT = "report.html"
COMMAND = [sys.executable, "-P", str(WORKFLOW / "scripts" / "report" / "write.py")]
HEAD_BYTES = 1024
SHOWN = (
    RESOLVED,
    OUTLINE,
    "plans/**/[!.]*.json",
    "receipts/**/[!.]*.json",
    "logs/**/*.failed",
    "checkpoints/**/progress.json",
)


def state_of(results: Results) -> str:
    """By content, so that moving or copying the folder changes nothing."""
    digest = hashlib.sha256()
    for path in (path for pattern in SHOWN for path in sorted(results.root.glob(pattern))):
        with suppress(OSError):  # A run may have just removed it.
            digest.update(bytes(path.relative_to(results.root)) + path.read_bytes())
    for lock in sorted(results.lock("driver").parent.glob("*")):
        if lock != results.lock("driver") and is_held(lock):
            digest.update(lock.name.encode())
    return digest.hexdigest()


def write_report(results: Results, path: Path | None = None) -> Path:
    from corpusmill.report.page import render  # Each cluster job loads this module, and renders nothing.

    path = path or results.root / REPORT
    # The state is taken first, so a step that ends meanwhile leaves the report stale, not wrongly current.
    write_text(path, render(results, state_of(results)))
    return path


def is_stale(results: Results) -> bool:
    """False where there is no report yet."""
    try:
        with (results.root / REPORT).open("rb") as report:
            return state_of(results).encode() not in report.read(HEAD_BYTES)
    except FileNotFoundError:
        return False


def refresh(results: Results) -> None:
    """Called as a run starts and ends, neither of which it may hinder."""
    try:
        if is_stale(results):
            write_report(results)
    except (UserError, OSError) as error:
        print(f"Warning: {results.root / REPORT} is out of date: {error}", file=sys.stderr)
