"""From YAML files to a checked `Config`, with errors that name the key."""

import reprlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails, PydanticCustomError

from corpusmill.core.errors import UserError
from corpusmill.core.io.own_yaml import yaml_text
from corpusmill.core.provenance.lineage import RESOLVED
from corpusmill.core.provenance.redaction import redact_urls, redacted
from corpusmill.core.settings import as_list
from corpusmill.workflow.config.files import read_config_file
from corpusmill.workflow.config.former_presets import as_first_resolved, former_presets, former_starts
from corpusmill.workflow.config.model import Config
from corpusmill.workflow.experiments.expansion import with_runs

DEFAULT_FILE = Path("config.yaml")
RESOLVED_HEADER = "# The config of the last run, with every preset filled in. Format version 1.\n"


def load_config(files: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Config:
    """Later files, and then `overrides`, are merged over the first."""
    files = files or [DEFAULT_FILE]
    given: dict[str, Any] = {}
    for layer in [*map(_read, files), overrides or {}]:
        given = _merge(given, layer)
    return check_config(given, ", ".join(map(str, files)))


def _read(file: Path) -> dict[str, Any]:
    sections = read_config_file(file)
    return as_first_resolved(sections) if file.name == RESOLVED else sections


def check_config(given: Mapping[str, Any], where: str) -> Config:
    """Each run of an experiment is an entry of its family in the result."""

    def check(sections: Mapping[str, Any], origins: Mapping[str, str]) -> Config:
        try:
            return Config.model_validate(sections)
        except ValidationError as invalid:
            faults = dict.fromkeys(_put_down_to(origins, explain(error)) for error in invalid.errors())
            raise UserError("\n".join(f"{where}: {fault}" for fault in faults)) from None

    config = check(sections := dict(given), {})

    def changed(changes: Mapping[str, Any]) -> Config:
        return check(_merge(sections, changes), {})

    for former in (former_starts, former_presets):
        if kept := former(config, changed):
            config = check(sections := _merge(sections, kept), {})
    try:
        return with_runs(sections, config, check)
    except PydanticCustomError as error:
        raise UserError(f"{where}: {(error.context or {})['key']}: {error.message()}") from None


def _put_down_to(origins: Mapping[str, str], fault: str) -> str:
    """The user never wrote the entry of a run."""
    keys = (key for key in origins if fault.startswith((f"{key}.", f"{key}:")))
    return origins[key] + fault.removeprefix(key) if (key := max(keys, key=len, default=None)) else fault


def resolved_text(config: Config) -> str:
    return RESOLVED_HEADER + yaml_text(redacted(config.model_dump(mode="json"), redact_urls))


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
    elif error["type"] == "extra_forbidden":
        problem = error["input"]
    elif error["type"] == "missing":
        problem = "this key is required."
    elif error["type"] in ("model_type", "dict_type"):
        problem = f"this needs `key: value` entries under it, not {reprlib.repr(error['input'])}."
    else:
        problem = f"{error['msg']}; found {reprlib.repr(error['input'])}."
    if keys[-1:] == ["dev"] and problem.startswith("this key is required"):
        problem += f" {_how_to_split(error['input'])}"
    return f"{'.'.join(keys)}: {problem}"


def _how_to_split(entry: Any) -> str:
    train = entry.get("train") if isinstance(entry, dict) else None
    names = ", ".join(map(str, train if isinstance(train, dict) else as_list(train))) or "NAME"
    return (
        f"To split one off, add `parts: {{from: [{names}], split: {{dev: 500, train: rest}}}}` under "
        "`corpora`, and set `train: [parts.train], dev: parts.dev` here."
    )
