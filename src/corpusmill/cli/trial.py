"""`corpusmill trial`: each model's hardest batch on its real device, before the days in a queue."""

import os
from argparse import ArgumentParser

from corpusmill.cli.options import add_configfile
from corpusmill.cli.run import run
from corpusmill.workflow import TRIAL_VARIABLE


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.usage = "corpusmill trial [TARGET] [--configfile FILE] [the Snakemake flags of the run]"
    add_configfile(parser)
    arguments, flags = parser.parse_known_args(words)
    # Any later word may be a flag's value.
    os.environ[TRIAL_VARIABLE] = flags.pop(0) if flags and not flags[0].startswith("-") else "all"
    run(arguments.configfile, ["trial", *flags])
