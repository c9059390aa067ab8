"""Keeping a report current. It is no step and has no receipt, but names the state that it shows."""

import sys
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.home import WORKFLOW
from corpusmill.core.io.digests import digest_if_readable, digest_value
from corpusmill.core.io.files import write_text
from corpusmill.core.io.locks import is_held
from corpusmill.core.provenance.lineage import OUTLINE, RESOLVED
from corpusmill.core.steps.step import Results
from corpusmill.core.training.progress import progress_path

REPORT = "report.html"
COMMAND = [sys.executable, "-P", str(WORKFLOW / "scripts" / "report" / "write.py")]
HEAD_BYTES = 1024


def state_of(results: Results, with_all_progress: bool = False) -> str:
    """By content, so that moving the folder, or deleting a finished model's checkpoints, changes nothing."""
    folders = (results.root / "plans", results.root / "receipts")
    files = (path.relative_to(folder) for folder in folders for path in folder.rglob("[!.]*.json"))
    steps = sorted({file.as_posix().removesuffix(".json") for file in files})
    shown = [results.root / RESOLVED, results.root / OUTLINE]
    for step in steps:
        shown += [results.plan(step), results.receipt(step), results.failure(step)]
        if with_all_progress or not results.receipt(step).exists():
            shown.append(progress_path(results, step))
    return digest_value(
        [[*map(digest_if_readable, shown)], [step for step in steps if is_held(results.lock(step))]]
    )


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
            head = report.read(HEAD_BYTES)
    except FileNotFoundError:
        return False
    # The first release named the state with all progress.
    return not any(state_of(results, form).encode() in head for form in (False, True))


def refresh(results: Results, is_wanted: bool = False) -> None:
    """Called as a run starts and ends, neither of which it may hinder. `is_wanted` writes a first one."""
    try:
        if is_wanted or is_stale(results):
            write_report(results)
    except (UserError, OSError) as error:
        print(f"Warning: {results.root / REPORT} is out of date: {error}", file=sys.stderr)
