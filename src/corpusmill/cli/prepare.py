"""`corpusmill prepare`: the target of that name."""

from argparse import ArgumentParser

from corpusmill.cli.options import add_configfile
from corpusmill.cli.run import run


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.usage = "corpusmill prepare [--configfile FILE] [the --profile and --sdm of the run]"
    add_configfile(parser)
    arguments, flags = parser.parse_known_args(words)
    run(arguments.configfile, ["prepare", *flags])
