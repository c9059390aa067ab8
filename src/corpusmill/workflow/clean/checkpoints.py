"""The checkpoints and kept shards that no run will take up again."""

import re
from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.provenance.receipts import Receipt, read_receipt
from corpusmill.core.steps.step import Results, Step
from corpusmill.core.training.checkpoints import PENDING, PRUNED, read_checkpoints
from corpusmill.core.training.metrics import METRICS_FILE
from corpusmill.core.training.progress import progress_path, read_progress
from corpusmill.translation.model.folders import CURRICULUM, LOG
from corpusmill.workflow.clean.surplus import Surplus
from corpusmill.workflow.planning.plans import Plans

KEY = re.compile(r"[0-9a-f]{16}")
KEPT_SHARD = re.compile(r"[0-9a-f]{16}-[0-9a-f]{64}")
CHECKPOINT = re.compile(r"step-\d{9,}")
UNFINISHED = re.compile(rf"{PENDING}|{PRUNED}|\.+(step-\d+|{PENDING}|{PRUNED}|metrics\.jsonl)[.\d]+")


def of_removed_step(step: str, results: Results) -> Iterator[Surplus]:
    folder = results.checkpoints(step)
    paths = [path for job in _named(folder, KEY) for path in _contents(job)]
    paths += [*_named(folder, KEPT_SHARD), *filter(Path.is_file, [progress_path(results, step)])]
    yield Surplus(f"checkpoints/{step}", "the config no longer has this step", paths, step)


def of_trainer(step: Step, results: Results, plans: Plans) -> Iterator[Surplus]:
    """The job that was published, the one that last ran and the one that would run next all stay."""
    receipt = read_receipt(results.receipt(step.name)) or {}
    # While an input has still to be made, any of the jobs may turn out to be the one.
    upcoming = None if plans.waits(step) else plans.key(step)
    keys = {upcoming, receipt.get("key"), (read_progress(results, step.name) or {}).get("key")}
    for job in _named(results.checkpoints(step.name), KEY):
        subject = f"checkpoints/{step.name}/{job.name}"
        if upcoming and job.name not in keys:
            yield Surplus(subject, "trained with other settings or data", _contents(job), step.name)
            continue
        yield Surplus(
            f"{subject}/{PENDING}", "half of a leg that was lost", _named(job, UNFINISHED), step.name
        )
        if step.name not in plans.pending and job.name == receipt.get("key"):
            for spare in _spare(job, receipt):
                yield Surplus(f"{subject}/{spare.name}", "a finished model's spare", [spare], step.name)


def _spare(job: Path, receipt: Receipt) -> list[Path]:
    """The one before the last, unless that is damaged or short: raising `steps` would then go back to it."""
    ends = [leg["step"] for leg in receipt["legs"]]
    by_end = {each.legs[-1].step: each for each in read_checkpoints(job, warn=lambda message: None)}
    if len(ends) < 2 or not by_end.keys() >= {*ends[-2:]}:
        return []
    is_full = ends[-1] - ends[-2] == receipt["plan"]["settings"]["leg_steps"]
    return [by_end[ends[-2]].folder] if is_full and by_end[ends[-1]].is_whole() else []


def _contents(job: Path) -> list[Path]:
    notes = filter(Path.is_file, (job / name for name in (METRICS_FILE, CURRICULUM, LOG)))
    return [*_named(job, CHECKPOINT), *_named(job, UNFINISHED), *notes]


def _named(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    return sorted(path for path in folder.glob("*") if pattern.fullmatch(path.name))
