"""`corpusmill trial`: each model's hardest batch on its real device, before the days in a queue."""

import os
from argparse import ArgumentParser

from corpusmill.cli.options import add_configfile
from corpusmill.cli.run import run
from corpusmill.workflow import TRIAL_VARIABLE


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.usage = "corpusmill trial [TARGET ...] [--configfile FILE] [the Snakemake flags of the run]"
    add_configfile(parser)
    arguments, flags = parser.parse_known_args(words)
    targets, flags = _targets_apart(flags)
    os.environ[TRIAL_VARIABLE] = "\n".join(targets) or "all"
    run(arguments.configfile, ["trial", *flags])


def _targets_apart(words: list[str]) -> tuple[list[str], list[str]]:
    """Only Snakemake's parser can tell a target from a flag's value."""
    from snakemake.cli import get_argument_parser

    targets: list[str] = get_argument_parser().parse_known_args(words)[0].targets or []
    start = next(place for place in range(len(words) + 1) if words[place:][: len(targets)] == targets)
    return targets, words[:start] + words[start + len(targets) :]
