"""A table that lacks an experiment's failed runs is a finished result, and not an outdated one."""

from collections.abc import Container
from dataclasses import replace

from corpusmill.audit.runs import Run
from corpusmill.core.steps.step import Step, home_of


def as_gathered(run: Run, step: Step, runs: Container[str]) -> Step:
    """A step that gathers scores, without those of `runs` that it did not read and that are still missing."""
    if step.stage != "score" or "scores" not in step.inputs or step.name not in run.receipts:
        return step
    read = run.receipts[step.name]["plan"]["inputs"].get("scores", ())
    tables = [
        path
        for path in step.inputs["scores"]
        if path in read or home_of(path) not in runs or run.lineage.producer(path) in run.receipts
    ]
    return replace(step, inputs={**step.inputs, "scores": tables})
