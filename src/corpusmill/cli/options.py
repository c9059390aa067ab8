"""The options that several commands take."""

from argparse import ArgumentParser
from pathlib import Path


def add_configfile(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--configfile",
        "--configfiles",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="instead of ./config.yaml; if repeated, later files are merged over the first",
    )
