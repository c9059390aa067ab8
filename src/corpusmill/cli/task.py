"""`corpusmill task`: Megatron-LM's flags to a config of one task, which then runs like any other."""

import re
import sys
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from corpusmill.cli.run import run
from corpusmill.core.errors import UserError, suggest
from corpusmill.core.files import write_if_changed
from corpusmill.tasks.data_paths import KEYS
from corpusmill.tasks.settings import TASKS
from corpusmill.workflow.config import Config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.loading import explain

PATH_HELP = {
    "train_data": "training files or folders",
    "valid_data": "dev files or folders; each is scored, and together they choose the best model",
    "test_data": "test files or folders, with or without labels",
    "qa_data_dev": "questions and answers to search for, as dev",
    "qa_data_test": "questions and answers to search for, as test",
    "evidence_data_path": "the passages to search",
}
OTHER_NAMES = {"learning_rate": ["--lr"], "batch_size": ["--global-batch-size"], "clip_norm": ["--clip-grad"]}


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def _add_flags(parser: ArgumentParser) -> None:
    """Every key of a task is a flag. One that is not given takes the key's default."""
    parser.add_argument("--task", required=True, type=str.upper, choices=TASKS)
    parser.add_argument("--model", required=True, help="a folder, or a name on the Hugging Face hub")
    parser.add_argument(
        "--name", help="of the task's folder in the results (default: the task, in lower case)"
    )
    parser.add_argument("--results", default="results", metavar="FOLDER", help="default: results")
    for key in KEYS:
        parser.add_argument(_flag(key), nargs="+", metavar="PATH", default=SUPPRESS, help=PATH_HELP[key])
    fields = {key: field for entry in TASKS.values() for key, field in entry.model_fields.items()}
    for key in sorted(fields.keys() - {"task", "model", *KEYS.values()}):
        field = fields[key]
        default = "" if field.is_required() or field.default is None else f" (default: {field.default})"
        kind: dict[str, Any] = (
            {"action": BooleanOptionalAction} if field.annotation is bool else {"metavar": "X"}
        )
        words = (field.description or "") + default
        parser.add_argument(
            _flag(key), *OTHER_NAMES.get(key, []), dest=key, default=SUPPRESS, help=words, **kind
        )


def task_config(given: dict[str, Any]) -> dict[str, Any]:
    """Megatron-LM's scripts give a task flags that it does not use, so those are passed over with a note."""
    name, results, task = given.pop("name"), given.pop("results"), given["task"]
    for key in [key for key in given if KEYS.get(key, key) not in TASKS[task].model_fields]:
        print(f"{task} has no use for {_flag(key)}, which is passed over.", file=sys.stderr)
        del given[key]
    return {"results": results, "tasks": {name or task.lower(): given}}


def _checked(config: dict[str, Any]) -> Config:
    """With errors in the flags' own names."""
    (name,) = config["tasks"]
    flags = {
        "train": "train_data",
        "dev": "valid_data",
        "test": "valid_data",
        "passages": "evidence_data_path",
    }
    try:
        checked = Config.model_validate(config)
        Graph(checked)
    except (ValidationError, UserError) as error:
        text = "\n".join(map(explain, error.errors())) if isinstance(error, ValidationError) else str(error)
        text = re.sub(r"^corpora\.\S+\.path: ", "", text.replace("this key", "this flag"))
        key = re.compile(rf"^tasks\.{re.escape(name)}\.(\w+)", re.MULTILINE)
        raise UserError(key.sub(lambda found: _flag(flags.get(found[1], found[1])), text)) from None
    return checked


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.usage = "corpusmill task --task NAME --model MODEL [flags] [-- Snakemake's flags]"
    _add_flags(parser)
    parser.add_argument("--cores", default="all", metavar="N")
    parser.add_argument("-n", "--dry-run", action="store_true")
    own = words.index("--") if "--" in words else len(words)
    arguments, unknown = parser.parse_known_args(words[:own])
    if unknown:
        known = set(re.findall(r"--[a-z][a-z0-9-]+", parser.format_help()))
        raise UserError(f"There is no flag {unknown[0]}. {suggest(unknown[0], known)}")
    given = vars(arguments)
    flags = ["--cores", given.pop("cores"), *["--dry-run"] * given.pop("dry_run"), *words[own + 1 :]]
    config = task_config(given)
    file: Path = _checked(config).folder.root / "tasks" / next(iter(config["tasks"])) / "config.yaml"
    write_if_changed(file, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
    run([file], flags)
