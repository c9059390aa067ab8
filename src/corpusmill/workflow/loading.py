"""From YAML files to a checked `Config`, with errors that name the key."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from corpusmill.core.errors import UserError
from corpusmill.core.lines import is_garbled, read_lines
from corpusmill.core.own_yaml import yaml_text
from corpusmill.core.redaction import redact_urls, redacted
from corpusmill.workflow.config import Config

DEFAULT_FILE = Path("config.yaml")
RESOLVED_HEADER = "# The config of the last run, with every preset filled in. Format version 1.\n"


class _Loader(yaml.SafeLoader):
    """Leaves plain values as text, for the config model to convert by each key's type.

    YAML's own guesses read Norwegian's `no` as false, `1e-4` as text and the name `010` as 8.
    """

    yaml_implicit_resolvers = {  # noqa: RUF012 - PyYAML's own attribute
        first: [(tag, pattern) for tag, pattern in resolvers if re.search(r":(null|merge)$", tag)]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def load_config(files: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Config:
    """Later files, and then `overrides`, are merged over the first."""
    files = files or [DEFAULT_FILE]
    given: dict[str, Any] = {}
    for layer in [*map(_read, files), overrides or {}]:
        given = _merge(given, layer)
    return check_config(given, ", ".join(map(str, files)))


def check_config(given: Mapping[str, Any], where: str) -> Config:
    try:
        return Config.model_validate(given)
    except ValidationError as invalid:
        raise UserError("\n".join(f"{where}: {explain(error)}" for error in invalid.errors())) from None


def resolved_text(config: Config) -> str:
    return RESOLVED_HEADER + yaml_text(redacted(config.model_dump(mode="json"), redact_urls))


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"There is no {path} here. Name one with --configfile, or run `corpusmill init`.")
    lines = list(read_lines(path))
    if garbled := [number for number, line in enumerate(lines, 1) if is_garbled(line)]:
        raise UserError(f"{path}:{garbled[0]}: this line is not UTF-8. Save the file as UTF-8.")
    text = "\n".join(lines)
    try:
        _refuse_repeated_keys(path, yaml.compose(text, _Loader), ())
        given = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        number = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines))
        near = "".join(lines[max(0, number - 2) : number])
        hint = " Use plain spaces, not tabs or no-break spaces." if "\t" in near or "\xa0" in near else ""
        raise UserError(f"{path}:{number}: this is not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(given, dict):
        raise UserError(f"{path} must hold sections such as `corpora:`. `corpusmill init` writes an example.")
    return given


def _refuse_repeated_keys(path: Path, node: yaml.Node | None, parents: tuple[str, ...]) -> None:
    lines: dict[str, int] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        name, line = str(key.value), key.start_mark.line + 1
        if name in lines:
            dotted = ".".join((*parents, name))
            raise UserError(
                f"{path}:{line}: {dotted} is given twice, first at line {lines[name]}. Remove one."
            )
        lines[name] = line
        _refuse_repeated_keys(path, value, (*parents, name))


def _merge(base: dict[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both else value
    return merged


def explain(error: ErrorDetails) -> str:
    keys = [str(key) for key in error["loc"] if key != "[key]"]
    if error["type"] == "wrong_key":
        keys.append(str(error["ctx"]["key"]))
        problem = error["msg"]
    elif error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        problem = "this key is required."
    elif error["type"] in ("model_type", "dict_type"):
        problem = f"this needs `key: value` entries under it, not {error['input']!r}."
    else:
        problem = f"{error['msg']}; found {error['input']!r}."
    return f"{'.'.join(keys)}: {problem}"
