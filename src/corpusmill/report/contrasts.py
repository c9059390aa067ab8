"""The examples on which a variant and the baseline differ most, over all their seeds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

import numpy as np

from corpusmill.core.scoring.scores import POOLED
from corpusmill.report.predictions import Sample, faults
from corpusmill.report.run import Node, Run
from corpusmill.report.samples import greatest, shown
from corpusmill.workflow.experiments.runs import Column
from corpusmill.workflow.experiments.summary import Summary, Variant

EACH_WAY = 2
# Means of equal values may differ in their last bits.
DECIMALS = 9


@dataclass(frozen=True)
class Answer:
    variant: str
    seed: int | None
    """None where the variant has only one."""
    sample: Sample


@dataclass(frozen=True)
class Contrast:
    variant: str
    corpus: str
    counts: tuple[int, int, int]
    """The examples on which the variant is better, worse and as good."""
    better: list[tuple[Answer, Answer]]
    worse: list[tuple[Answer, Answer]]
    """Each with the baseline's answer first."""


class _Side:
    """One variant's predictions on one corpus."""

    def __init__(self, run: Run, variant: Variant, column: Column) -> None:
        self._run, self._variant = run, variant
        self._steps = [
            predictor(run, each.entry, column.corpus, scored.score.model)
            for each, scored in zip(variant.chosen, variant.scored(column), strict=True)
        ]
        self.faults = np.array([faults(run.path(step, "predictions")) for step in self._steps])
        """By seed and row."""

    def answers(self, seeds: Mapping[int, int]) -> list[Answer]:
        """For each row's number, the place of the seed whose answer is wanted."""
        found = {}
        for place in set(seeds.values()):
            seed = self._variant.chosen[place].seed if self._steps[1:] else None
            for each in shown(self._run, self._steps[place], [at for at in seeds if seeds[at] == place]):
                found[each.number] = Answer(self._variant.name, seed, each)
        return [found[number] for number in seeds]


def contrasts(run: Run, summary: Summary) -> list[Contrast]:
    """Each variant on the first corpus on which the table compares it, since there the rows pair up."""
    baseline = next(variant for variant in summary.variants if variant.name == summary.baseline)
    theirs, found = cache(lambda column: _Side(run, baseline, column)), []
    for variant in summary.variants:
        cells = ((column, summary.cells[column].get(variant.name)) for column in summary.shown)
        compared = [column for column, cell in cells if cell and cell.difference and column.corpus != POOLED]
        for column in compared[:1]:
            with run.reading(run.results.root / variant.chosen[0].entry):
                found.append(
                    _contrast(variant.name, column.corpus, theirs(column), _Side(run, variant, column))
                )
    return [each for each in found if any(each.counts)]


def _contrast(variant: str, corpus: str, theirs: _Side, ours: _Side) -> Contrast:
    gain = np.round(theirs.faults.mean(axis=0) - ours.faults.mean(axis=0), DECIMALS)
    counts = int(np.sum(gain > 0)), int(np.sum(gain < 0)), int(np.sum(gain == 0))
    better, worse = greatest(gain, EACH_WAY), greatest(-gain, EACH_WAY)
    their_seeds, our_seeds = {}, {}
    for number in (*better, *worse):
        # Of the pairs of seeds that differ the way the means do, the one that is most like them.
        gains, mean = (
            np.subtract.outer(theirs.faults[:, number - 1], ours.faults[:, number - 1]),
            gain[number - 1],
        )
        nearest = int(np.where(gains * mean > 0, np.abs(gains - mean), np.inf).argmin())
        their_seeds[number], our_seeds[number] = divmod(nearest, len(ours.faults))
    pairs = list(zip(theirs.answers(their_seeds), ours.answers(our_seeds), strict=True))
    return Contrast(variant, corpus, counts, pairs[: len(better)], pairs[len(better) :])


def predictor(run: Run, entry: str, corpus: str, model: str) -> Node:
    steps = {
        name: step
        for name, step in run.work_of(entry).items()
        if PurePosixPath(step.plan["outputs"].get("predictions", "")).stem == corpus
    }
    return steps.get(f"{entry}/{model}/predict/{corpus}") or list(steps.values())[-1]
