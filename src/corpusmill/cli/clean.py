"""`corpusmill clean`: show, or delete, what no current target needs."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from rich.filesize import decimal

from corpusmill.cli.options import add_configfile
from corpusmill.core.errors import UserError
from corpusmill.core.io.locks import is_held, sole_run
from corpusmill.core.steps.step import Results
from corpusmill.corpora.references import ReferenceCache
from corpusmill.report.upkeep import refresh
from corpusmill.workflow.clean.surplus import Surplus, delete, sizes
from corpusmill.workflow.clean.survey import Survey
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.tables import print_table


def clean(configfiles: Sequence[Path], deletes: bool) -> None:
    config = load_config(configfiles)
    results = config.folder
    if not (results.root / "plans").is_dir():
        print(f"Nothing to free: no run has written to {results.root}.")
        return
    with sole_run(results) if deletes else nullcontext():
        _refuse_beside_jobs(results, but="driver" if deletes else None)
        survey = Survey(Graph(config, ReferenceCache(results.root)), results)
        if (linked := results.root / "checkpoints").is_symlink():
            print(f"{linked} is a link. If a copy of this project shares it, that one's jobs are listed too.")
        total = _show(found := survey.surplus())
        if not found:
            print(f"Nothing to free in {results.root}.")
        elif deletes:
            for surplus in found:
                delete(surplus, results)
            refresh(results)  # Else the next run would have that to do.
            print(f"Freed {total} in {results.root}.")
        else:
            print(f"Nothing was deleted. With --delete, this frees {total} in {results.root}.")
    if held := survey.held_back:
        print(
            f"Steps that this config lacks, but that the last run or an unfinished model rests on: "
            f"{len(held):,}, such as {min(held)}. They can go after a run of this config, and such a model's "
            "once you delete its folder in checkpoints/."
        )


def _refuse_beside_jobs(results: Results, but: str | None) -> None:
    for lock in sorted(results.lock("driver").parent.glob("*")):
        if lock.name != but and is_held(lock):
            who = "A run" if lock.name == "driver" else f"A job of {lock.name.replace('=', '/')}"
            raise UserError(f"{who} is at work in {results.root}. Wait for it, or stop it, and then clean.")


def _show(found: Sequence[Surplus]) -> str:
    freed = sizes(found)
    rows = sorted(zip(freed, found, strict=True), key=lambda row: -row[0])
    if rows:
        cells = [(decimal(size), each.subject, each.why) for size, each in rows]
        print_table(("size", "what", "why it can go"), cells, sys.stdout)
    return decimal(sum(freed))


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_configfile(parser)
    parser.add_argument("--delete", action="store_true", help="delete what is shown")
    arguments = parser.parse_args(words)
    clean(arguments.configfile, arguments.delete)
    return 0
