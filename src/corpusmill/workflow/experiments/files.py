"""The four files of an experiment, from the scores of its runs."""

from typing import Any

import pandas as pd

from corpusmill.core.steps.step import Plan, Results
from corpusmill.workflow.experiments.latex import latex
from corpusmill.workflow.experiments.markdown import markdown
from corpusmill.workflow.experiments.runs import Column, read_runs
from corpusmill.workflow.experiments.summary import Summary, summarise

FIGURES = ("mean", "std", "delta", "low", "high")
# A spreadsheet would work these out. A negative number is none.
FORMULA = r"^(?![-+]?[\d.]+(?:[eE][-+]?\d+)?$)(\s*[-+=@])"


def summary_of(plan: Plan, results: Results) -> Summary:
    """The runs whose scores are not among the plan's inputs are missing."""
    settings = plan["settings"]
    return summarise(read_runs(settings, results, plan["inputs"]["scores"]), settings["baseline"])


def experiment_files(plan: Plan, results: Results) -> dict[str, str]:
    """The text of each, by its key among the plan's outputs."""
    summary = summary_of(plan, results)
    return {
        "runs": _tsv(_runs(summary), ["variant", *summary.grid]),
        "summary": _tsv(_summary(summary), ["variant"]),
        "markdown": markdown(summary),
        "latex": latex(plan["step"].partition("/")[2], summary),
    }


def _runs(summary: Summary) -> pd.DataFrame:
    rows: list[tuple[Any, ...]] = []
    for run in summary.runs:
        about = run.variant, run.seed, *(run.grid.get(key) for key in summary.grid), run.chosen
        if run.scores:
            rows += [(*about, *column, each.score.value) for column, each in run.scores.items()]
        else:
            rows += [(*about, *column, None) for column in summary.cells or [Column("", "", "")]]
    columns = ["variant", "seed", *summary.grid, "chosen", *Column._fields, "value"]
    return pd.DataFrame(rows, columns=columns, dtype=object).astype({"value": float})


def _summary(summary: Summary) -> pd.DataFrame:
    rows = [
        (variant.name, *column, cell.mean, cell.std, cell.seeds, *(cell.difference or [None] * 4))
        for variant in summary.variants
        for column, cells in summary.cells.items()
        if (cell := cells.get(variant.name))
    ]
    columns = ["variant", *Column._fields, "mean", "std", "seeds", "delta", "low", "high", "p"]
    frame = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys((*FIGURES, "p"), float))
    frame[list(FIGURES)] = frame[list(FIGURES)].round(6) + 0.0  # The sum turns -0.0 into 0.0.
    return frame.assign(p=frame["p"].map("{:.4g}".format, na_action="ignore"))


def _tsv(frame: pd.DataFrame, users_text: list[str]) -> str:
    frame[users_text] = frame[users_text].astype(object).replace(FORMULA, r"'\1", regex=True)
    return str(frame.to_csv(sep="\t", index=False, lineterminator="\n"))
