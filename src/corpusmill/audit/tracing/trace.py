"""`audit trace` of a model, a score or any other result: everything that it came from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpusmill.audit.comparing.paired import scores_table
from corpusmill.audit.findings import Claim, Finding, mismatch
from corpusmill.audit.packing import is_due
from corpusmill.audit.runs import Run, digests_of
from corpusmill.audit.stored import UNREADABLE
from corpusmill.audit.verifying.chain import receipt_fault
from corpusmill.audit.verifying.figures import Figures
from corpusmill.core.errors import UserError, suggest
from corpusmill.core.provenance.receipts import raw_files, written_files
from corpusmill.core.scoring.groups import COLUMNS, COLUMNS_OF
from corpusmill.core.scoring.scores import POOLED, Score, read_scores
from corpusmill.core.steps.step import is_link

# Of a receipt, what says how a step went. The rest is in `plan`, or is too long to show.
ACCOUNT = ("ran_on", "counts", "best_by", "best_step", "hub", "download", "ended", "seconds")


@dataclass(frozen=True)
class Origin:
    agrees: bool
    """Whether every step on the way has a receipt, and read what the one before it wrote.

    The subject's own files must be as recorded too, and any score must follow from its predictions.
    """
    subject: str
    scores: list[Score]
    steps: list[dict[str, Any]]
    """Parents first."""
    gaps: list[str]
    notes: list[str] = field(default_factory=list)
    """The scores that could not be recomputed."""


def trace_result(run: Run, subject: str, metric: str | None = None, corpus: str | None = None) -> Origin:
    lineage = run.lineage
    named = run.steps_named(subject, lineage.order)
    if not (finished := [step for step in named if step in lineage.receipts]):
        raise UserError(f"{named[0]} has no receipt, so {subject} cannot be traced. Build it first.")
    scores = _scores(run, finished, metric, corpus)
    steps = _behind(run, finished, scores if metric or corpus else [])
    gaps = [f"{step} has no receipt" for step in steps if step not in lineage.receipts]
    receipts = [lineage.receipts[step] for step in steps if step in lineage.receipts]
    written = {file["path"]: file["sha256"] for receipt in receipts for file in receipt["outputs"].values()}
    accounts = []
    for receipt in receipts:
        plan, step = receipt["plan"], receipt["plan"]["step"]
        if fault := receipt_fault(receipt):
            gaps.append(f"the receipt of {step} {fault}")
        for file in (file for files in receipt["inputs"].values() for file in files):
            if lineage.producer(file["path"]) is None:
                gaps.append(f"{step} read {file['path']}, which no step wrote")
            elif written.get(file["path"], file["sha256"]) != file["sha256"]:
                gaps.append(f"{step} read another version of {file['path']}")
        accounts.append(
            {
                key: plan[key]
                for key in ("step", "script", "revision", "settings", "referenced")
                if key in plan
            }
            | {"parents": [parent for parent in lineage.parents(step) if parent in steps]}
            | {"is_link": is_link(plan)}
            | {"raw": raw_files(receipt), "outputs": list(receipt["outputs"].values())}
            | {key: receipt[key] for key in ACCOUNT if key in receipt}
        )
    # A chosen score leaves the table of all scores out of the account, yet that is where it was read.
    beside = [step for step in finished if step not in steps]
    gaps += [
        f"the receipt of {step} {fault}"
        for step in beside
        if (fault := receipt_fault(lineage.receipts[step]))
    ]
    known: dict[Path, str | None] = {}
    findings = [*_own_files(run, finished, known), *Figures(run, [*steps, *beside], known).findings]
    told = [(each.is_problem, f"{each.path or each.step}: {each.message}") for each in findings]
    gaps += [text for is_problem, text in told if is_problem]
    return Origin(
        not gaps, subject, scores, accounts, gaps, [text for is_problem, text in told if not is_problem]
    )


def _own_files(run: Run, steps: list[str], known: dict[Path, str | None]) -> Iterator[Finding]:
    """It adds their digests to `known`. Hashing all the data behind them is left to `verify`."""
    due = is_due(run)
    claims = [
        Claim(step, path, digest)
        for step in steps
        for path, digest in written_files({"outputs": run.lineage.receipts[step]["outputs"]}).items()
        if due(path)
    ]
    known |= digests_of(run.root / claim.path for claim in claims)
    return (each for claim in claims for each in mismatch(claim, known[run.root / claim.path], "wrote"))


def _scores(run: Run, steps: list[str], metric: str | None, corpus: str | None) -> list[Score]:
    scores: list[Score] = []
    for path in filter(None, (scores_table(run.lineage.plan(step)) for step in steps)):
        try:
            scores += read_scores(run.root / path)
        except UNREADABLE:
            raise UserError(
                f"{run.root / path} cannot be read. `corpusmill audit verify` says why."
            ) from None
    for column, wanted in (("metric", metric), ("corpus", corpus)):
        known = {getattr(score, column) for score in scores}
        if wanted and wanted not in known:
            raise UserError(f"There is no score with the {column} '{wanted}' here. {suggest(wanted, known)}")
        scores = [score for score in scores if wanted in (None, getattr(score, column))]
    return scores


def _behind(run: Run, steps: list[str], scores: list[Score]) -> list[str]:
    """For chosen scores, without the other entries and the predictions on other corpora."""
    lineage = run.lineage
    if not scores:
        return lineage.with_ancestors(steps)
    scoring = {lineage.producer(f"{each.family}/{each.name}/scores.tsv") or steps[-1] for each in scores}
    parents = []
    for step in scoring:
        plan = lineage.plan(step)
        corpora = [corpus for corpus, _ in plan["settings"].get("splits", ())]
        chosen = {score.whole_corpus for score in scores}
        predictions = zip(corpora, plan["inputs"].get("predictions", ()), strict=False)
        columns = zip(plan["settings"].get(COLUMNS_OF, ()), plan["inputs"].get(COLUMNS, ()), strict=False)
        others = {lineage.producer(path) for corpus, path in (*predictions, *columns) if corpus not in chosen}
        is_pooled = not chosen & {*corpora} or POOLED in chosen
        parents += [parent for parent in lineage.parents(step) if is_pooled or parent not in others]
    behind = {*lineage.with_ancestors(parents), *scoring}
    return [step for step in lineage.order if step in behind]
