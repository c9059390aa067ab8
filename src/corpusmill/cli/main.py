"""The `corpusmill` command."""

import argparse
import os
import sys
from importlib import metadata
from pathlib import Path

from corpusmill.core.errors import UserError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="corpusmill", description="Raw corpora to trained, scored models.")
    parser.add_argument("--version", action="version", version=metadata.version("corpusmill"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, reads_config: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if reads_config:
            sub.add_argument(
                "--configfile",
                "--configfiles",
                type=Path,
                action="append",
                default=[],
                metavar="FILE",
                help="instead of ./config.yaml; if repeated, later files are merged over the first",
            )
        return sub

    run = command(
        "run", "build a target: all (default), data, a family or a path; Snakemake's flags pass through"
    )
    run.usage = "corpusmill run [TARGET ...] [--configfile FILE] [Snakemake's flags]"
    init = command("init", "write a starting config.yaml here", reads_config=False)
    init.add_argument("recipe", nargs="?", default="demo", help="default: the demo, with its data")
    cat = command("cat", "build a corpus if need be, and print its kept records as JSON Lines")
    cat.add_argument("corpus")
    command("status", "show each model's state, leg, best score and cluster job")
    command("schema", "print the config's JSON Schema, for editors", reads_config=False)
    return parser


def _dispatch(arguments: argparse.Namespace, flags: list[str]) -> int:
    # Each command imports only what it needs, which keeps them all quick to start.
    if arguments.command == "run":
        from corpusmill.cli.run import run

        run(arguments.configfile, flags)
    elif arguments.command == "cat":
        from corpusmill.cli.cat import cat

        return cat(arguments.configfile, arguments.corpus)
    elif arguments.command == "init":
        from corpusmill.cli.init import init

        init(arguments.recipe)
    elif arguments.command == "status":
        from corpusmill.cli.status import status

        status(arguments.configfile)
    else:
        from corpusmill.core.files import json_text
        from corpusmill.workflow.config import Config

        sys.stdout.write(json_text(Config.model_json_schema()))
    return 0


def main() -> int:
    parser = _parser()
    arguments, flags = parser.parse_known_args()
    if flags and arguments.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(flags)}")
    try:
        status = _dispatch(arguments, flags)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
