"""`audit verify`: every file against its receipt, then the chain, the ledgers and the leaks."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from corpusmill.audit.chain import check_config, check_links, check_receipts
from corpusmill.audit.findings import Finding, counted, note
from corpusmill.audit.leaks import scored_entries, search_for_leaks
from corpusmill.audit.ledgers import check_ledger
from corpusmill.audit.runs import READERS, Run, digests_of
from corpusmill.audit.stored import rows
from corpusmill.core.digests import digest_value
from corpusmill.core.lineage import OUTLINE, RESOLVED
from corpusmill.core.receipts import raw_files, written_files

# No step writes these, and no result depends on them. Nor does any on a name that begins with a dot.
BOOKKEEPING = ("checkpoints", "logs", "plans", "receipts", "report.html", OUTLINE, RESOLVED)
# `corpusmill task` keeps the config that it made beside the task's results.
GIVEN_CONFIG = "*/*/config.yaml"
FILES_NAMED = 10


class Claim(NamedTuple):
    """A file as a receipt has it."""

    step: str
    path: str
    sha256: str


@dataclass(frozen=True)
class Verification:
    agrees: bool
    results: str
    digest: str
    """Of every step's outputs. Publish it, and a reviewer knows that a folder is the one that was meant."""
    checked: dict[str, int]
    problems: list[Finding]
    notes: list[Finding]


def verify(run: Run, raw: bool = True) -> Verification:
    """Without `raw`, only what is in the results folder is looked at."""
    running = {step for step in run.lineage.order if run.is_running(step)}
    settled = [step for step in run.receipts if step not in running]
    written = list(_written(run, running))
    findings = [*check_receipts(run), *_compare(run.root, written, "wrote")]
    faulty = {finding.path for finding in findings}
    intact = {claim.path for claim in written} - faulty
    # A result of an earlier config may be cleared away, but must not be altered.
    findings = [each for each in findings if each.kind != "missing" or each.step not in run.lineage.left_over]
    # An edited receipt has been reported, and what it says of its files' form cannot be relied on.
    intact -= {claim.path for claim in written if f"receipts/{claim.step}.json" in faulty}

    sources = list(dict.fromkeys(_sources(run, settled, intact)))
    ledgers = [step for step in settled if "ledger" in run.receipts[step]["outputs"]]
    with ThreadPoolExecutor(READERS) as pool:
        of_raw = pool.submit(_check_raw, run, sources) if raw else None
        leaks = pool.map(lambda step: search_for_leaks(run, step, intact), scored_entries(run))
        sums = pool.map(lambda step: check_ledger(run, step, intact), ledgers)
        searches = list(leaks)
        findings = [*(of_raw.result() if of_raw else ()), *findings]
        findings += [*_without_receipt(run, written, sources, running), *check_links(run, running)]
        findings += [finding for found in (*sums, *(each.findings for each in searches)) for finding in found]
    findings += [*check_config(run), *_state(run, running)]
    if not raw:
        findings.append(
            note("raw_unchecked", None, None, f"{counted(len(sources), 'raw file')} went unchecked.")
        )

    outputs = {
        step: {key: output["sha256"] for key, output in receipt["outputs"].items()}
        for step, receipt in run.receipts.items()
    }
    checked = {
        "steps": len(settled),
        "files": len(written),
        "raw_files": len({claim.path for claim in sources}) if raw else 0,
        "ledgers": len(ledgers),
        "training_files": len({file for search in searches for file in search.files}),
    }
    problems = [finding for finding in findings if finding.is_problem]
    notes = [finding for finding in findings if not finding.is_problem]
    return Verification(not problems, str(run.root), digest_value(outputs), checked, problems, notes)


def _written(run: Run, running: set[str]) -> Iterator[Claim]:
    """Where a step of an earlier config wrote the same path, the later step answers for it."""
    for step, receipt in run.lineage.receipts.items():
        for path, digest in written_files(receipt).items() if step not in running else ():
            if run.lineage.producer(path) == step:
                yield Claim(step, path, digest)


def _sources(run: Run, steps: list[str], intact: set[str]) -> Iterator[Claim]:
    """Raw files, and the audio that they point to, whose digests are in the corpus's records."""
    for step in steps:
        receipt = run.receipts[step]
        yield from (Claim(step, file["path"], file["sha256"]) for file in raw_files(receipt))
        if (
            "referenced" in receipt["plan"]
            and (records := receipt["plan"]["outputs"].get("records")) in intact
        ):
            utterances = (row.data for row in rows(run.root / records) if "audio_sha256" in row.data)
            yield from (Claim(step, each["audio_filepath"], each["audio_sha256"]) for each in utterances)


def _compare(folder: Path, claims: list[Claim], verb: str) -> Iterator[Finding]:
    found = digests_of(folder / claim.path for claim in claims)
    for step, path, recorded in claims:
        if (digest := found[folder / path]) is None:
            state = "cannot be read" if os.path.lexists(folder / path) else "is missing"
            yield Finding("missing", step, path, f"The step {verb} this file, which {state}.")
        elif digest != recorded:
            message = f"Its SHA-256 was {recorded[:12]} when the step {verb} it, and is now {digest[:12]}."
            yield Finding("changed", step, path, message)


def _check_raw(run: Run, sources: list[Claim]) -> list[Finding]:
    findings = list(_compare(run.project, sources, "read"))
    if sum(finding.kind == "missing" for finding in findings) < max(len(sources), 1):
        return findings
    paths = list(dict.fromkeys(claim.path for claim in sources))
    message = (
        f"No raw file is in {run.project.absolute()}, so the results cannot be tied to them. Missing: "
        f"{', '.join(paths[:FILES_NAMED])}{', ...' * (len(paths) > FILES_NAMED)}. Name their folder "
        "with --project, or leave them out with --without-raw."
    )
    return [Finding("no_raw_files", None, None, message)]


def _without_receipt(
    run: Run, written: list[Claim], sources: list[Claim], running: set[str]
) -> Iterator[Finding]:
    known = {claim.path for claim in written}
    given = {os.path.abspath(run.project / claim.path) for claim in sources}  # noqa: PTH100 - links stay
    for path in _visible_files(run.root):
        step = run.lineage.producer(path)
        if path in known or step in running or (step is None and Path(path).match(GIVEN_CONFIG)):
            continue
        if os.path.abspath(run.root / path) not in given:  # noqa: PTH100
            yield Finding("no_receipt", step, path, "No receipt names this file.")


def _visible_files(root: Path, inside: str = "", above: tuple[Path, ...] = ()) -> Iterator[str]:
    """Links to folders are followed, as a site may keep a family's results on another disk."""
    if (folder := (root / inside).resolve()) in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not entry.name.startswith(".") and (inside or entry.name not in BOOKKEEPING):
            if entry.is_dir():
                yield from _visible_files(root, f"{inside}{entry.name}/", (*above, folder))
            else:
                yield inside + entry.name


def _state(run: Run, running: set[str]) -> Iterator[Finding]:
    lineage = run.lineage
    if not run.receipts:
        yield Finding("nothing_built", None, None, "No step has finished, so there is nothing to prove.")
    groups: Mapping[tuple[str, str], set[str]] = {
        ("running", "Passed over, as a run is at work on them"): running,
        ("unfinished", "Not yet built"): {*lineage.order}
        - {*lineage.receipts, *lineage.damaged, *running}
        - lineage.left_over,
        ("left_over", "Of an earlier config, so only their outputs were checked"): lineage.left_over
        & lineage.receipts.keys(),
    }
    for (kind, title), steps in groups.items():
        if named := [step for step in lineage.order if step in steps]:
            more = f", and {len(named) - 3:,} more" if len(named) > 3 else ""
            yield note(kind, None, None, f"{title}: {', '.join(named[:3])}{more}.")
