"""Marian's command line as settings. The legs take over those options that say how long it trains."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.translation.roles import reserved_options

KEYS = {
    "after-batches": "steps",
    "after-epochs": "epochs",
    "valid-freq": "leg_steps",
    "early-stopping": "patience",
    "mini-batch": "batch_size",
    "max-length": "max_length",
    "cpu-threads": "threads",
    "workspace": "workspace",
    "seed": "seed",
}
# What they ask for is done anyway, or in another way, so a command that has them need not be refused.
PASSED_OVER = (
    "disp-first",
    "disp-freq",
    "keep-best",
    "log-level",
    "lr-report",
    "mini-batch-fit",
    "no-restore-corpus",
    "overwrite",
    "quiet",
    "save-freq",
    "sync-sgd",
)


@dataclass
class Flags:
    settings: dict[str, Any] = field(default_factory=dict)
    marian_options: dict[str, Any] = field(default_factory=dict)
    pretrained_model: str | None = None
    passed_over: list[str] = field(default_factory=list)


def read_flags(words: Sequence[str]) -> Flags:
    flags = Flags()
    for name, values in _grouped(words).items():
        if name == "after":
            for limit in ",".join(values).split(","):
                key = "epochs" if limit.endswith("e") else "steps"
                flags.settings[key] = _number(name, [limit.removesuffix("e")])
        elif name in KEYS:
            flags.settings[KEYS[name]] = _number(name, values)
        elif name == "devices":
            flags.settings["gpus"] = values
        elif name == "pretrained-model":
            flags.pretrained_model = " ".join(values)
        elif name in PASSED_OVER:
            flags.passed_over.append(f"--{name}")
        elif name in reserved_options("train"):
            raise UserError(f"--{name}: training in legs depends on its own value of this. Remove it.")
        else:
            flags.marian_options[name] = values[0] if len(values) == 1 else values or True
    # To Marian, 0 says that there is no such limit.
    for key in ("steps", "epochs", "threads"):
        if flags.settings.get(key) == 0:
            del flags.settings[key]
    if flags.settings.get("patience") == 0:
        flags.settings["patience"] = None
    return flags


def _grouped(words: Sequence[str]) -> dict[str, list[str]]:
    options: dict[str, list[str]] = {}
    values = None
    for word in words:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            values = options[name] = [value] if equals else []
        elif values is None or re.fullmatch(r"-[a-zA-Z]", word):
            raise UserError(
                f"{word}: after `--`, give Marian's options by their long names, as in --dim-emb 64."
            )
        else:
            values.append(word)
    return options


def _number(name: str, values: Sequence[str]) -> int:
    if not (number := re.fullmatch(r"([0-9]+)([kM]?)u?", " ".join(values))):
        raise UserError(f"--{name} {' '.join(values)}: give one whole number. A length cannot be in labels.")
    return int(number[1]) * {"": 1, "k": 1000, "M": 1_000_000}[number[2]]
