"""Whether the raw files, and the files that they point to, are still those that the steps read."""

from collections.abc import Container, Iterator, Sequence
from contextlib import chdir, suppress
from itertools import takewhile
from pathlib import Path

from corpusmill.audit.findings import Claim, Finding, mismatch
from corpusmill.audit.runs import Run, digests_of
from corpusmill.audit.stored import UNREADABLE, rows
from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import digest_value
from corpusmill.core.provenance.receipts import raw_files
from corpusmill.core.steps.step import Plan

FILES_NAMED = 10


def claimed_sources(run: Run, steps: Sequence[str], intact: Container[str]) -> list[Claim]:
    """The digests of audio files are in their corpus's records."""
    claims = []
    for step in steps:
        plan = run.receipts[step]["plan"]
        claims += [Claim(step, file["path"], file["sha256"]) for file in raw_files(run.receipts[step])]
        if (records := plan["outputs"].get("records")) in intact and records.endswith("records.zst"):
            with suppress(*UNREADABLE):  # Its ledger will then not add up.
                claims += dict.fromkeys(_audio(step, run.root / records))
    return claims


def _audio(step: str, records: Path) -> Iterator[Claim]:
    for row in takewhile(lambda row: "audio_sha256" in row.data, rows(records)):
        yield Claim(step, row.data["audio_filepath"], row.data["audio_sha256"])


def check_sources(run: Run, claims: Sequence[Claim]) -> list[Finding]:
    """It changes the working folder for a while, so other threads must use absolute paths."""
    found = digests_of(run.place(claim.path) for claim in claims)
    findings = [each for claim in claims for each in mismatch(claim, found[run.place(claim.path)], "read")]
    outside = {claim.path for claim in claims if not run.is_in_results(claim.path)}
    if outside and outside <= {finding.path for finding in findings if finding.kind == "missing"}:
        paths = sorted(outside)
        message = (
            f"No raw file is in {run.project.absolute()}, so the results cannot be tied to them. Missing: "
            f"{', '.join(paths[:FILES_NAMED])}{', ...' * (len(paths) > FILES_NAMED)}. Name their folder "
            "with --project, or leave them out with --without-raw."
        )
        others = [finding for finding in findings if finding.path not in outside]
        return [Finding("no_raw_files", None, None, message), *others]
    # Where a file has been named, the digest of them all could only say the same again.
    for step in dict.fromkeys(claim.step for claim in claims):
        plan = run.receipts[step]["plan"]
        if "referenced" in plan and all(finding.step != step for finding in findings):
            findings += _check_referenced(run, plan, found)
    return findings


def _check_referenced(run: Run, plan: Plan, known: dict[Path, str | None]) -> Iterator[Finding]:
    """Transcripts, dropped audio and what a command reads have one digest between them."""
    # Loading pydantic would double the time of a small audit.
    from corpusmill.corpora.settings import Corpus
    from corpusmill.corpora.steps import read_step

    settings = {key: value for key, value in plan["settings"].items() if key in Corpus.model_fields}
    try:
        corpus = Corpus.model_validate(settings | {"path": [file["path"] for file in plan["raw"]["files"]]})
        root = run.root.absolute()
        with chdir(run.project):
            names = read_step(plan["step"].partition("/")[2], corpus, root).referenced
    except (UserError, ValueError, KeyError) as error:
        yield Finding("changed", plan["step"], None, f"The files that it refers to cannot be listed: {error}")
        return
    others = {name: run.place(name) for name in names if run.place(name) not in known}
    found = known | digests_of(others.values())
    if digest_value([found[run.place(name)] for name in names]) != plan["referenced"]["sha256"]:
        gone = [name for name, path in others.items() if found[path] is None]
        here = (name for name in others if name not in gone)
        latest = max(here, key=lambda name: others[name].stat().st_ctime_ns, default=None)
        hints = [f"{gone[0]} is not there"] if gone else []
        hints += [f"{latest} was written last"] if latest else []
        message = "A file that this corpus refers to, other than its kept audio, is not as it was"
        yield Finding("changed", plan["step"], None, "; ".join([message, *hints]) + ".")
