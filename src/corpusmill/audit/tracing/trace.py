"""`audit trace` of a model, a score or any other result: everything that it came from."""

from dataclasses import dataclass
from typing import Any

from corpusmill.audit.comparing.paired import scores_table
from corpusmill.audit.runs import Run
from corpusmill.audit.stored import UNREADABLE
from corpusmill.core.errors import UserError, suggest
from corpusmill.core.provenance.receipts import raw_files
from corpusmill.core.scoring.scores import POOLED, Score, read_scores

# Of a receipt, what says how a step went. The rest is in `plan`, or is too long to show.
ACCOUNT = ("ran_on", "counts", "best_by", "best_step", "hub", "download", "ended", "seconds")


@dataclass(frozen=True)
class Origin:
    agrees: bool
    """Whether every step on the way has a receipt, and read what the one before it wrote."""
    subject: str
    scores: list[Score]
    steps: list[dict[str, Any]]
    """Parents first."""
    gaps: list[str]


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
            | {"raw": raw_files(receipt), "outputs": list(receipt["outputs"].values())}
            | {key: receipt[key] for key in ACCOUNT if key in receipt}
        )
    return Origin(not gaps, subject, scores, accounts, gaps)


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
        chosen = {score.corpus for score in scores}
        predictions = zip(corpora, plan["inputs"].get("predictions", ()), strict=False)
        others = {lineage.producer(path) for corpus, path in predictions if corpus not in chosen}
        is_pooled = not chosen & {*corpora} or POOLED in chosen
        parents += [parent for parent in lineage.parents(step) if is_pooled or parent not in others]
    behind = {*lineage.with_ancestors(parents), *scoring}
    return [step for step in lineage.order if step in behind]
