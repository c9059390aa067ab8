"""The tables that end a run and that `status` prints."""

import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table

from corpusmill.core.provenance.receipts import read_receipt
from corpusmill.core.scoring.baselines import BASELINE, with_baselines
from corpusmill.core.scoring.scores import read_scores
from corpusmill.core.steps.step import Results, Step
from corpusmill.workflow.graph import Graph

# Wide enough that no cell is ever cut short; a narrow terminal wraps the line instead.
WIDTH = 250


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]], file: TextIO) -> None:
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*row)
    Console(file=file, width=WIDTH, markup=False, emoji=False, highlight=False).print(table)


def print_speeds(graph: Graph, results: Results, models: Sequence[str], file: TextIO) -> None:
    """The size and speed of each model whose receipts have them, over all the corpora that it ran on."""
    speeds: dict[str, list[dict[str, float]]] = {}
    for step in (step for home in models for step in graph.work_of(home) if "predictions" in step.outputs):
        if speed := (read_receipt(results.receipt(step.name)) or {}).get("speed"):
            speeds.setdefault(step.name.rsplit("/", 2)[0], []).append(speed)
    rows = [
        (
            model,
            f"{runs[0]['weights_bytes'] / 1e6:,.2f}",
            f"{sum(run['words'] for run in runs) / max(sum(run['seconds'] for run in runs), 1e-5):,.0f}",
        )
        for model, runs in speeds.items()
    ]
    if rows:
        print_table(("model", "weights in MB", "words a second"), rows, file)


def print_scores(graph: Graph, results: Results, models: Sequence[str], file: TextIO = sys.stdout) -> None:
    """The finished models' scores, each beside its trivial baseline, and where the models are."""
    if not models:
        return
    rows = []
    for home in models:
        scores = with_baselines(read_scores(results.root / home / "scores.tsv"))
        several = len({score.model for score, _ in scores}) > 1
        rows += [
            (
                f"{home}/{score.model}" if several else home,
                score.corpus,
                score.split,
                score.metric,
                f"{score.value:.2f}",
                f"{score.low:.2f} to {score.high:.2f}",
                f"{baseline.value:.2f} ({baseline.model.removeprefix(BASELINE)})" if baseline else "",
            )
            for score, baseline in scores
        ]
    print_table(("model", "corpus", "split", "metric", "score", "95% interval", "baseline"), rows, file)
    for home in models:
        if columns := graph.steps[f"{home}/score"].settings.get("score_by"):
            print(f"Scores by {', '.join(columns)}: {results.root / home / 'scores.tsv'}", file=file)
    print_speeds(graph, results, models, file)
    trained = {name for name, step in graph.steps.items() if step.stage == "train"}
    own = (step for home in models for step in graph.of_model(home))
    trainers = [step for step in own if graph.keepers.get(step.name, step.name) in trained]
    if trainers:
        print(
            "Best models:", *(results.root / step.outputs["best"] for step in trainers), sep="\n  ", file=file
        )
    if (report := results.root / "report.html").exists():
        print(f"Report: {report}", file=file)
    file.flush()


def print_experiments(experiments: Iterable[Step], results: Results) -> None:
    for step in experiments:
        table = results.root / step.outputs["markdown"]
        text = f"\n{table}:\n\n{table.read_text(encoding='utf-8')}"
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)
