"""Each experiment as it stands now. Its figures and notes are those of table.md, from the same code."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from corpusmill.core.scoring.comparing import lower_is_better
from corpusmill.core.scoring.scores import POOLED
from corpusmill.report.charts import Axis, around
from corpusmill.report.classes import Confusion, confusion
from corpusmill.report.contrasts import Contrast, contrasts, predictor
from corpusmill.report.groups import Group
from corpusmill.report.makings import Making, making, settings
from corpusmill.report.overlays import Overlays, overlays
from corpusmill.report.run import EXPERIMENTS, Run, State, most_pressing
from corpusmill.report.scores import beam_of
from corpusmill.report.text import plain
from corpusmill.workflow.experiments import runs
from corpusmill.workflow.experiments.files import summary_of
from corpusmill.workflow.experiments.significance import Difference
from corpusmill.workflow.experiments.summary import Summary, Variant
from corpusmill.workflow.experiments.table import Table, differences_table, metric_name, notes, scores_table


@dataclass(frozen=True)
class Gap:
    variant: str
    difference: Difference
    figures: Sequence[str]
    """The difference, its interval and p, as the table has them."""
    verdict: str
    """`better`, `worse`, or nothing unless it is significant."""


@dataclass(frozen=True)
class Gaps:
    """From the baseline, in one column of the table."""

    title: str
    lower_is_better: bool
    axis: Axis
    rows: list[Gap]


@dataclass(frozen=True)
class RunRow:
    run: runs.Run
    state: State
    scores: list[float | None]
    cost: Group


@dataclass(frozen=True)
class Experiment:
    name: str
    summary: Summary
    table: Table
    notes: list[str]
    gaps: list[Gaps]
    curves: Overlays
    beams: list[str]
    """Of its scores."""
    contrasts: list[Contrast]
    confusions: list[Confusion]
    failures: list[tuple[str, str]]
    heads: list[str]
    runs: list[RunRow]
    whole: Making
    variants: dict[str, tuple[Making, dict[str, str]]]
    """What made each, and the settings that not all have."""
    common: dict[str, str]


def experiments(run: Run) -> list[Experiment]:
    found = []
    for name in run.experiments:
        with run.reading(run.results.root / EXPERIMENTS / name):
            found.append(_experiment(run, name))
    return found


def _experiment(run: Run, name: str) -> Experiment:
    plan, variants = run.experiments[name], run.names.variants(name)
    states = {entry: _state(run, entry) for entries in variants.values() for entry in entries}
    done = [f"{entry}/scores.tsv" for entry, state in states.items() if state == "done"]
    summary = summary_of(plan | {"inputs": {"scores": done}}, run.results)
    columns = _first_columns(summary)
    own = {variant.name: _settings(run, variant) for variant in summary.variants}
    first = own[summary.baseline]
    common = {
        key: value for key, value in first.items() if all(each.get(key) == value for each in own.values())
    }
    scores = (each.score for one in summary.runs for each in (one.scores or {}).values())
    return Experiment(
        name,
        summary,
        scores_table(summary),
        list(notes(summary)),
        _gaps(summary),
        overlays(run, summary),
        sorted(set(filter(None, map(beam_of, scores)))),
        contrasts(run, summary),
        list(_confusions(run, summary)),
        run.failures(name),
        [f"{column.split} {metric_name(column.metric)}" for column in columns],
        [_row(run, each, states[each.entry], columns) for each in summary.runs],
        making(run, list(states)),
        {
            variant: (
                making(run, entries),
                {key: value for key, value in own[variant].items() if key not in common},
            )
            for variant, entries in variants.items()
        },
        common,
    )


def _confusions(run: Run, summary: Summary) -> Iterator[Confusion]:
    """Of each variant's chosen runs together, on the table's first corpus."""
    columns = [each for each in summary.shown if each.metric == "accuracy" and each.corpus != POOLED]
    for variant, column in ((variant, column) for variant in summary.variants for column in columns[:1]):
        if (cell := summary.cells[column].get(variant.name)) and cell.mean is not None:
            with run.reading(run.results.root / variant.chosen[0].entry):
                scored = zip(variant.chosen, variant.scored(column), strict=True)
                steps = [predictor(run, one.entry, column.corpus, each.score.model) for one, each in scored]
                yield from confusion(run, variant.name, steps)


def _state(run: Run, entry: str) -> State:
    """A step that the target `all` does not call for, such as a trial, may wait for ever."""
    if (scorer := run.steps.get(f"{entry}/score")) and scorer.state == "done":
        return "done"
    unfinished = [step for step in run.work_of(entry).values() if step.state != "done"]
    return most_pressing(unfinished) if unfinished else "waiting"


def _first_columns(summary: Summary) -> list[runs.Column]:
    """On dev the metric that chooses, if any does, and on test the table's first."""
    chooses = next((variant.chosen_by for variant in summary.variants if variant.chosen_by), None)
    dev = [column for column in summary.cells if column.split == "dev" and chooses in (None, column.metric)]
    return dev[:1] + [column for column in summary.shown if column.split == "test"][:1]


def _row(run: Run, one: runs.Run, state: State, columns: Sequence[runs.Column]) -> RunRow:
    """A point of the grid that dev did not choose has no test score here, lest a reader choose by it."""
    scored = {
        column: each.score.value
        for column, each in (one.scores or {}).items()
        if one.chosen or column.split == "dev"
    }
    return RunRow(one, state, list(map(scored.get, columns)), Group(list(run.work_of(one.entry).values())))


def _settings(run: Run, variant: Variant) -> dict[str, str]:
    """With those of its derived corpora, which it may have changed. Where its runs differ, each value."""
    entries = [each.entry for each in variant.chosen or variant.runs]
    every = [settings(run, entry) for entry in entries]
    found = {key: " | ".join(dict.fromkeys(each.get(key, "null") for each in every)) for key in every[0]}
    for step in run.upstream(run.work_of(entries[0]).values()):
        if step.is_corpus and "from" in step.plan["inputs"]:
            own = {
                key: value for key, value in step.plan["settings"].items() if key not in ("kind", "languages")
            }
            found[step.name] = plain({"from": run.settings_of(step.name).get("from"), **own})
    return found


def _gaps(summary: Summary) -> list[Gaps]:
    printed, found = iter(differences_table(summary).rows), []
    for column in summary.shown:
        rows, is_lower, title = [], lower_is_better(column.metric), ""
        for cell in summary.cells[column].values():
            if cell.difference:
                variant, title, *figures = (text.words for text in next(printed))
                verdict = "better" if (cell.difference.delta < 0) == is_lower else "worse"
                rows.append(Gap(variant, cell.difference, figures, verdict * cell.is_significant))
        if rows:
            ends = (
                end for row in rows for end in (row.difference.low, row.difference.high, row.difference.delta)
            )
            found.append(Gaps(title, is_lower, around([0, *filter(math.isfinite, ends)]), rows))
    return found
