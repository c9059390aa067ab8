"""The bases of every settings model: closed keys, presets, and what all trainers share."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from corpusmill.core.errors import suggest
from corpusmill.core.machine import Device

NAME_PATTERN = r"\w[\w.+-]*"


def wrong_key(key: str, problem: str) -> PydanticCustomError:
    """An error about one key, for a validator that sees the whole mapping."""
    return PydanticCustomError("wrong_key", "{problem}", {"key": key, "problem": problem})


def _check_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise ValueError(f"'{name}' cannot name a folder. Use letters, digits, '-', '_', '+' and '.'.")
    return name


def as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


def _only_item(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


Name = Annotated[str, BeforeValidator(_only_item), AfterValidator(_check_name)]
Names = Annotated[list[Name], BeforeValidator(as_list, json_schema_input_type=list[str] | str)]
Share = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        protected_namespaces=(),
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_key(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise wrong_key(key, f"unknown key. {suggest(str(key), cls.model_fields)}")
        return given

    def part(self, *parts: type["Settings"]) -> dict[str, Any]:
        """The values that `parts` declare, for a step's plan.

        Defaults are left out, so that a release which adds a setting changes no existing plan.
        """
        fields = {name for part in parts for name in part.model_fields}
        return self.model_dump(mode="json", include=fields, exclude_defaults=True)


class Training(Settings):
    """What the shared training loop needs."""

    seed: NonNegativeInt
    """Defaults to the config's own `seed`."""
    steps: PositiveInt | None
    """The most updates. Raising it carries on from the last checkpoint."""
    leg_steps: PositiveInt
    """Updates between validations and checkpoints."""
    patience: PositiveInt | None = None
    """Stop after this many legs without a new best."""
    device: Device = "auto"


@cache
def _read_presets(path: Path) -> dict[str, dict[str, Any]]:
    presets: dict[str, dict[str, Any]] = yaml.safe_load(path.read_bytes())
    return presets


def _preset_keys_are_optional(schema: dict[str, Any], model: type["Model"]) -> None:
    filled = {"seed", *_read_presets(model.presets)["laptop"]}
    schema["required"] = [key for key in schema["required"] if key not in filled]


class Model(Training):
    """One entry of a family's section."""

    model_config = ConfigDict(json_schema_extra=_preset_keys_are_optional)

    presets: ClassVar[Path]
    corpus_kind: ClassVar[str]

    preset: str = "laptop"
    """Fills in every value that is not given."""
    train: Annotated[Names, Field(min_length=1)]
    dev: Name
    """Chooses the best model, and is scored."""
    test: Names = Field(default_factory=list)
    """Scored, and never chooses anything."""
    drop_leaks: bool = True
    """Drop training records that are also in the dev or a test corpus."""
    threads: PositiveInt = 1
    """CPU threads of the trainer. They change a model's last bits."""
    workers: PositiveInt = 1
    nodes: PositiveInt = 1

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        presets = _read_presets(cls.presets)
        name = str(given.get("preset", "laptop"))
        if name not in presets:
            raise wrong_key("preset", f"there is no preset '{name}'. {suggest(name, presets)}")
        return cls.over_preset(presets[name], given)

    @classmethod
    def over_preset(cls, preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        return preset | given

    @field_validator("workers", "nodes")
    @classmethod
    def _one_process(cls, count: int) -> int:
        if count > 1:
            raise ValueError("this release trains each model in one process. Set it to 1.")
        return count

    @model_validator(mode="after")
    def _check_corpora(self) -> Self:
        for key, names in (("train", self.train), ("test", self.test)):
            if twice := [name for name in names if names.count(name) > 1]:
                raise wrong_key(key, f"'{twice[0]}' is listed twice. Remove one.")
        for name, split in self.splits:
            if name in self.train:
                raise wrong_key(split, f"'{name}' is also in `train`. A score needs data that was held out.")
        return self

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if not self.has_end():
            raise wrong_key("steps", "training needs an end. Give a number of updates.")
        return self

    def has_end(self) -> bool:
        return self.steps is not None

    @property
    def splits(self) -> list[tuple[str, str]]:
        """Each scored corpus with its split."""
        return [(self.dev, "dev"), *((name, "test") for name in self.test)]

    @property
    def held_out(self) -> list[str]:
        return list(dict.fromkeys([self.dev, *self.test]))
