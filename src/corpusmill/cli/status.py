"""`corpusmill status`: how far each model is. It writes nothing, and works beside a run."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.cli.options import add_configfile
from corpusmill.core.io.locks import is_held
from corpusmill.core.steps.step import Results, Step
from corpusmill.core.training.progress import read_progress
from corpusmill.corpora.references import ReferenceCache
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.plans import Plans
from corpusmill.workflow.tables import print_experiments, print_scores, print_table


def status(configfiles: Sequence[Path]) -> None:
    config = load_config(configfiles)
    graph, results = Graph(config, ReferenceCache(config.folder.root)), config.folder
    plans = Plans(graph, results)
    rows = [_row(step, results, plans) for step in graph.steps.values() if step.stage == "train"]
    print_table(("model", "state", "leg", "step", "best on dev", "cluster job", ""), rows, sys.stdout)
    scored = [home for home in graph.models if f"{home}/score" not in plans.pending]
    print_scores(graph, results, [home for home in scored if home not in config.runs])
    print_experiments([step for step in graph.experiments if step.name not in plans.pending], results)


def _row(step: Step, results: Results, plans: Plans) -> list[str]:
    running = is_held(results.lock(step.name))
    state = "training" if running else "waiting" if step.name in plans.pending else "done"
    progress = read_progress(results, step.name)
    cells = ["-"] * 4
    if progress and (state != "waiting" or progress["settings"] == step.settings):
        cells = _cells(progress, running)
    failure = results.failure(step.name)
    note = f"failed: see {failure}" if state == "waiting" and failure.exists() else ""
    if running and results.warning(step.name).exists():
        note = results.warning(step.name).read_text(encoding="utf-8").strip()
    return [step.name.removesuffix("/train"), state, *cells, note]


def _cells(progress: dict[str, Any], running: bool) -> list[str]:
    best = "-" if progress["best"] is None else f"{progress['metric']} {progress['best']:.4g}"
    job = progress["cluster_job"] if running else None
    return [str(progress["leg"]), f"{progress['step']}/{progress['steps']}", best, job or "-"]


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_configfile(parser)
    status(parser.parse_args(words).configfile)
    return 0
