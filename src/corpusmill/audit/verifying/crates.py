"""Whether a crate has the very files that were exported, and what its author's own verification found."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from corpusmill.audit.findings import Finding, note
from corpusmill.audit.inventory import CODE, FACTS, INVENTORY, METADATA, VERIFICATION, WORKFLOW_COPY
from corpusmill.audit.packing import own_code
from corpusmill.audit.runs import Run, digests_of
from corpusmill.core.errors import counted
from corpusmill.core.io.files import read_json
from corpusmill.core.provenance.lineage import OUTLINE, RESOLVED
from corpusmill.core.provenance.receipts import DAMAGE

# All else in a crate is a step's output.
NO_OUTPUTS = (CODE, FACTS, WORKFLOW_COPY, "receipts", "report.html", OUTLINE, RESOLVED, VERIFICATION)
# Only the results folder could show these.
RETOLD = ("leak", "leaks_unchecked", "unfinished", "running", "outdated", "raw_unchecked", "config_unchecked")


def check_files(run: Run, known: Mapping[Path, str | None]) -> Iterator[Finding]:
    """Against the inventory, the RO-Crate's metadata, and for the user's code the receipts.

    `known` has the digest of each file that a receipt names as an output.
    """
    present = {path: run.root / path for path in _files(run.root)}
    links = {path for path, place in present.items() if place.is_symlink()}
    digests = {
        **digests_of(present[path] for path in present.keys() - links if present[path] not in known),
        **known,
    }
    found = {path: None if path in links else digests[place] for path, place in present.items()}
    described, has_inventory = _described(run.root)
    if run.inventory is None and (has_inventory or INVENTORY in found):
        yield _fault(INVENTORY, found)
    if described is None:
        yield _fault(METADATA, found)
    elif run.inventory is None and not has_inventory:
        message = "This crate is the first release's, so an edit of its metadata or Snakefile would not show."
        yield note("no_inventory", None, None, message)
    listed = run.inventory.files if run.inventory else described
    code = {path: file["sha256"] for path, file in own_code(run).items() if path in found}
    claims = (claim for each in (listed, described, code) for claim in (each or {}).items())
    wrong = (path for path, digest in claims if not found.get(path) or digest not in (None, found[path]))
    yield from (_fault(path, found) for path in dict.fromkeys(wrong))
    for path in sorted(found.keys() - {INVENTORY, METADATA}):
        if listed and path not in listed:
            yield Finding("added", None, path, "This file was not in the crate when it was exported.")
        elif present[path] not in known and path.partition("/")[0] not in NO_OUTPUTS:
            yield Finding("no_receipt", None, path, "No receipt names this file.")


def _fault(path: str, found: Mapping[str, str | None]) -> Finding:
    if path in found:
        return Finding("changed", None, path, "This file is not as it was exported.")
    return Finding("missing", None, path, "This file was exported, and is gone.")


def _files(root: Path) -> Iterator[str]:
    """Hidden ones too. A link is not followed."""
    for folder, folders, files in os.walk(root):
        for name in (*files, *(each for each in folders if Path(folder, each).is_symlink())):
            yield Path(folder, name).relative_to(root).as_posix()


def _described(root: Path) -> tuple[dict[str, str | None] | None, bool]:
    """The metadata's files with the digests that it has, and whether it tells of an inventory."""
    with suppress(*DAMAGE):
        graph = read_json(root / METADATA)["@graph"]
        files = {unquote(each["@id"]): each.get("sha256") for each in graph if "File" in each["@type"]}
        return files, any(each["@id"] == f"#{INVENTORY}" for each in graph)
    return None, False


def check_verification(run: Run, digest: str) -> list[Finding]:
    """Leaks and raw files were checked where the data is, so a fault that was found there still stands."""
    try:
        stored = read_json(run.root / VERIFICATION)
        findings = [
            note(each["kind"], each["step"], each["path"], f"At the export: {each['message']}")
            for each in stored["notes"]
            if each["kind"] in RETOLD
        ]
        if (problems := stored["problems"]) or not stored["agrees"]:
            first = f"{problems[0]['path'] or problems[0]['step'] or ''}: {problems[0]['message']}".lstrip(
                ": "
            )
            message = f"The results had {counted(len(problems), 'problem')} when they were exported. {first}"
            findings.append(Finding("not_verified", None, VERIFICATION, message))
        elif stored["digest"] != digest:
            message = f"The receipts had the digest {stored['digest'][:12]} when they were exported."
            findings.append(Finding("other_results", None, VERIFICATION, message))
    except (*DAMAGE, IndexError):
        return [Finding("changed", None, VERIFICATION, "The verification that was exported cannot be read.")]
    return findings
