"""The paper's table and its notes, in words that any format can set."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from corpusmill.core.scoring.comparing import lower_is_better
from corpusmill.workflow.experiments.runs import Column, Run
from corpusmill.workflow.experiments.significance import LEVEL
from corpusmill.workflow.experiments.summary import Cell, Summary, Variant

DAGGER = "†"
METRICS = {"chrf": "chrF", "chrf++": "chrF++", "bleu": "BLEU", "wer": "WER", "cer": "CER", "f1": "F1"}
METRICS |= {"macro_f1": "macro-F1"}
RUNS_NAMED = 6


@dataclass(frozen=True)
class Text:
    """Of one place in a table."""

    words: str
    is_best: bool = False
    is_significant: bool = False


@dataclass(frozen=True)
class Table:
    heads: Sequence[str]
    rows: Sequence[Sequence[Text]]
    labels: int
    """How many columns come before the figures."""


def metric_name(metric: str) -> str:
    return METRICS.get(metric, metric.replace("_", " "))


def scores_table(summary: Summary) -> Table:
    heads = [
        _measure(summary, column) + (" ↓" if lower_is_better(column.metric) else "")
        for column in summary.shown
    ]
    rows = []
    for variant in summary.variants:
        point = variant.chosen[0].grid if variant.chosen else {}
        figures = [_figure(variant, summary.cells[column].get(variant.name)) for column in summary.shown]
        labels = [Text(variant.name), *(Text(point.get(key, "-")) for key in summary.grid)]
        rows.append([*labels, *(figures or [Text("missing")])])
    return Table(["variant", *summary.grid, *(heads or ["score"])], rows, 1 + len(summary.grid))


def differences_table(summary: Summary) -> Table:
    rows = []
    for column in summary.shown:
        for name, cell in summary.cells[column].items():
            if found := cell.difference:
                figures = f"{found.delta:+.2f}", f"{found.low:+.2f} to {found.high:+.2f}", p_value(found.p)
                rows.append(list(map(Text, (name, _measure(summary, column), *figures))))
    return Table([f"against {summary.baseline}", "metric", "difference", "95% interval", "p"], rows, 2)


def p_value(p: float) -> str:
    """Never rounded across the level."""
    return "< 0.001" if p < 0.001 else f"{min(p, LEVEL - 0.001) if p < LEVEL else p:.3f}"


def _measure(summary: Summary, column: Column) -> str:
    has_one_corpus = len({each.corpus for each in summary.shown}) == 1
    return metric_name(column.metric) if has_one_corpus else f"{column.corpus} {metric_name(column.metric)}"


def _figure(variant: Variant, cell: Cell | None) -> Text:
    if cell is None:
        return Text("-")
    if cell.mean is None:
        return Text("missing")
    spread = "" if cell.std is None else f" ± {cell.std:.2f}"
    return Text(f"{cell.mean:.2f}{spread}", cell.is_best, cell.is_significant)


def notes(summary: Summary) -> Iterator[str]:
    """All that a reader needs to trust the table, and no more."""
    cells = [cell for column in summary.shown for cell in summary.cells[column].values()]
    if summary.shown:
        yield _what_is_shown(summary, cells)
    if any(cell.difference for cell in cells):
        yield _how_it_is_tested(summary)
    whole = [variant for variant in summary.variants if not variant.is_missing]
    if single := [each.name for each in whole if len(each.chosen) == 1 and each.chosen[0].trainers]:
        yield (
            f"With one seed for {_listed(single)}, the luck of seeds is not counted: another seed may give "
            "another result."
        )
    if metrics := {metric_name(variant.chosen_by) for variant in summary.variants if variant.chosen_by}:
        best = _listed(sorted(metrics), "or")
        yield f"Each variant has the {_listed(summary.grid)} with the best mean {best} on dev."
    yield from _what_is_missing(summary)
    for variant in summary.variants:
        found = {column: summary.cells[column].get(variant.name) for column in summary.shown}
        if unlike := {
            _measure(summary, column): cell.unlike for column, cell in found.items() if cell and cell.unlike
        }:
            yield (
                f"{variant.name} is not compared with {summary.baseline} in {_listed(unlike)}, since the "
                f"signatures differ: {next(iter(unlike.values()))}."
            )


def _what_is_shown(summary: Summary, cells: Sequence[Cell]) -> str:
    corpora = _listed(dict.fromkeys(column.corpus for column in summary.shown))
    counts = sorted({cell.seeds for cell in cells if cell.std is not None})
    what = f"Mean ± standard deviation over {_listed(map(str, counts), 'or')} seeds," if counts else "Scores"
    said = [f"{what} on {corpora} ({summary.shown[0].split})."]
    said += ["The best is in bold."] * any(cell.is_best for cell in cells)
    said += ["With ↓, lower is better."] * any(lower_is_better(column.metric) for column in summary.shown)
    return " ".join(said)


def _how_it_is_tested(summary: Summary) -> str:
    said = f"{DAGGER} differs from the baseline ({summary.baseline}) with p < {LEVEL}."
    seeds = "seeds and of " * any(len(variant.chosen) > 1 for variant in summary.variants)
    said += f" The test counts the luck of {seeds}examples, and is paired on the examples."
    if len(summary.variants) > 2:
        said += " Each p is corrected for the variants compared, by Holm's method; the intervals are not."
    return said


def _what_is_missing(summary: Summary) -> Iterator[str]:
    if missing := [_run_name(run) for run in summary.runs if run.scores is None]:
        more = f"; and {len(missing) - RUNS_NAMED} more" if len(missing) > RUNS_NAMED else ""
        yield (
            f"Missing, and so in no mean{' or choice' if summary.grid else ''}: "
            f"{'; '.join(missing[:RUNS_NAMED])}{more}."
        )
    for variant in (variant for variant in summary.variants if not variant.chosen):
        if all(run.scores is not None for run in variant.runs):
            yield f"Nothing is chosen for {variant.name}, since the signatures of its dev scores differ."


def _run_name(run: Run) -> str:
    parts = [run.variant, *(f"{key} {value}" for key, value in sorted(run.grid.items()))]
    return ", ".join(parts + [f"seed {run.seed}"] * (run.seed is not None))


def _listed(words: Iterable[str], joint: str = "and") -> str:
    *first, last = words
    return f"{', '.join(first)} {joint} {last}" if first else last
