"""The tables that end a run and that `status` prints."""

import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table

from corpusmill.core.scores import read_scores
from corpusmill.core.steps import Results
from corpusmill.workflow.graph import Graph

# Wide enough that no cell is ever cut short; a narrow terminal wraps the line instead.
WIDTH = 250


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]], file: TextIO) -> None:
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*row)
    Console(file=file, width=WIDTH, markup=False, emoji=False, highlight=False).print(table)


def print_scores(graph: Graph, results: Results, models: Sequence[str], file: TextIO = sys.stdout) -> None:
    """The finished models' scores, each beside its trivial baseline, and where the models are."""
    if not models:
        return
    rows = []
    for home in models:
        scores = read_scores(results.root / home / "scores.tsv")
        baselines = {
            (score.corpus, score.metric): f"{score.value:.2f} ({score.model.removeprefix('baseline-')})"
            for score in scores
            if score.model.startswith("baseline-")
        }
        rows += [
            (
                home,
                score.corpus,
                score.split,
                score.metric,
                f"{score.value:.2f}",
                f"{score.low:.2f} to {score.high:.2f}",
                baselines.get((score.corpus, score.metric), ""),
            )
            for score in scores
            if not score.model.startswith("baseline-")
        ]
    print_table(("model", "corpus", "split", "metric", "score", "95% interval", "baseline"), rows, file)
    trainers = [step for home in models for step in graph.of_model(home) if step.stage == "train"]
    if trainers:
        print(
            "Best models:", *(results.root / step.outputs["best"] for step in trainers), sep="\n  ", file=file
        )
    file.flush()
