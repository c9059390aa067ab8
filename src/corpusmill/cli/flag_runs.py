"""What the commands share that turn an original script's flags into a config of one model, and run it."""

from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import yaml
from pydantic import ValidationError

from corpusmill.cli.run import run
from corpusmill.core.errors import UserError
from corpusmill.core.io.files import write_if_changed
from corpusmill.core.io.stamps import SNAKEMAKES_FOLDER
from corpusmill.workflow.config.loading import explain
from corpusmill.workflow.config.model import Config
from corpusmill.workflow.graph import Graph


def add_run_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--cores", default="all", metavar="N")
    parser.add_argument("-n", "--dry-run", action="store_true")


def split_words(words: list[str]) -> tuple[list[str], list[str]]:
    """The command's own, and those after `--`."""
    own = words.index("--") if "--" in words else len(words)
    return words[:own], words[own + 1 :]


def take_run_flags(given: dict[str, Any]) -> list[str]:
    """Those of `add_run_flags`, in Snakemake's words."""
    return ["--cores", given.pop("cores"), *["--dry-run"] * given.pop("dry_run")]


def run_config(config: dict[str, Any], flags: Sequence[str], in_flags: Callable[[str], str]) -> NoReturn:
    """Save the config in its model's folder, and run it. `in_flags` puts an error in the flags' own names."""
    try:
        checked = Config.model_validate(config)
        (home,) = Graph(checked).models
    except (ValidationError, UserError) as error:
        text = "\n".join(map(explain, error.errors())) if isinstance(error, ValidationError) else str(error)
        raise UserError(in_flags(text.replace("this key", "this flag"))) from None
    folder = SNAKEMAKES_FOLDER / "corpusmill" if {"--dry-run", "-n"} & {*flags} else checked.folder.root
    file = folder / home / "config.yaml"
    write_if_changed(file, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
    run([file], flags)
