"""`corpusmill report`: report.html from whatever is there. It runs no step, and works beside a run."""

from argparse import ArgumentParser
from pathlib import Path

from corpusmill.cli.options import add_configfile
from corpusmill.core.errors import UserError
from corpusmill.core.steps.step import Results
from corpusmill.report.upkeep import write_report


def _results(configfiles: list[Path], folder: Path | None) -> Results:
    if folder:
        if not any((folder / name).is_dir() for name in ("plans", "receipts")):
            raise UserError(f"{folder} holds no run. Name the results folder, which has `receipts` in it.")
        return Results(folder)
    from corpusmill.workflow.config.loading import load_config

    return load_config(configfiles).folder


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_configfile(parser)
    parser.add_argument("results", nargs="?", type=Path, help="a results folder (default: the config's)")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="instead of report.html in that folder"
    )
    arguments = parser.parse_args(words)
    results = _results(arguments.configfile, arguments.results)
    if arguments.output and arguments.output.is_dir():
        raise UserError(f"--output: {arguments.output} is a folder. Name a file, such as report.html.")
    print(write_report(results, arguments.output))
    return 0
