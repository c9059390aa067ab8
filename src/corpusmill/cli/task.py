"""`corpusmill task`: Megatron-LM's flags to a config of one task, which then runs like any other."""

import re
import sys
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from functools import partial
from typing import Any

from corpusmill.cli.flag_runs import add_run_flags, run_config, split_words, take_run_flags
from corpusmill.core.errors import UserError, suggest
from corpusmill.tasks.data_paths import FORMATS_BY_TASK, KEYS
from corpusmill.tasks.settings import TASKS

PATH_HELP = {
    "train_data": "training files or folders",
    "valid_data": "dev files or folders; each is scored, and together they choose the best model",
    "test_data": "test files or folders, with or without labels",
    "qa_data_dev": "questions and answers to search for, as dev",
    "qa_data_test": "questions and answers to search for, as test",
    "evidence_data_path": "the passages to search",
}
PATH_FLAGS = {
    "train": "train_data",
    "dev": "valid_data",
    "test": "valid_data",
    "passages": "evidence_data_path",
}
OTHER_NAMES = {"learning_rate": ["--lr"], "batch_size": ["--global-batch-size"], "clip_norm": ["--clip-grad"]}


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def _add_flags(parser: ArgumentParser) -> None:
    """Every key of a task is a flag. One that is not given takes the key's default."""
    parser.add_argument("--task", required=True, type=str.upper, choices=FORMATS_BY_TASK)
    parser.add_argument("--model", required=True, help="a folder, or a name on the Hugging Face hub")
    parser.add_argument(
        "--name", help="of the task's folder in the results (default: the task, in lower case)"
    )
    parser.add_argument("--results", default="results", metavar="FOLDER", help="default: results")
    for key in KEYS:
        parser.add_argument(_flag(key), nargs="+", metavar="PATH", default=SUPPRESS, help=PATH_HELP[key])
    owners = {key: entry for entry in TASKS.values() for key in entry.model_fields}
    for key in sorted(owners.keys() - {"task", "model", *KEYS.values()}):
        field = owners[key].model_fields[key]
        default = "" if field.is_required() or field.default is None else f" (default: {field.default})"
        kind: dict[str, Any] = (
            {"action": BooleanOptionalAction} if field.annotation is bool else {"metavar": "X"}
        )
        words = owners[key].about(key) + default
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


def _in_flags(name: str, text: str) -> str:
    text = re.sub(r"^corpora\.\S+\.path: ", "", text)
    key = re.compile(rf"^tasks\.{re.escape(name)}\.(\w+)", re.MULTILINE)
    return key.sub(lambda found: _flag(PATH_FLAGS.get(found[1], found[1])), text)


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.usage = "corpusmill task --task NAME --model MODEL [flags] [-- Snakemake's flags]"
    _add_flags(parser)
    add_run_flags(parser)
    own, snakemakes = split_words(words)
    arguments, unknown = parser.parse_known_args(own)
    if unknown:
        known = set(re.findall(r"--[a-z][a-z0-9-]+", parser.format_help()))
        raise UserError(f"There is no flag {unknown[0]}. {suggest(unknown[0], known)}")
    given = vars(arguments)
    flags = [*take_run_flags(given), *snakemakes]
    config = task_config(given)
    run_config(config, flags, partial(_in_flags, *config["tasks"]))
