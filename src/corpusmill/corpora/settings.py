"""One entry of `corpora`."""

import codecs
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from corpusmill.core.errors import suggest
from corpusmill.core.settings import Names, Settings, Share, as_list, wrong_key

# What each format's records are, and so which family can use it.
KINDS = {
    "parallel": "sentence pairs",
    "tsv": "sentence pairs",
    "lines": "lines",
    "nemo": "utterances",
    "text": "documents",
    "wikitext": "documents",
    "mnli": "MNLI examples",
}

Paths = Annotated[
    list[Annotated[str, Field(min_length=1)]],
    Field(min_length=1),
    BeforeValidator(as_list, json_schema_input_type=list[str] | str),
]


class Reading(Settings):
    format: Annotated[str, Field(json_schema_extra={"enum": list(KINDS)})]
    encoding: str = "utf-8"
    """For the files that have no byte order mark and are not UTF-8."""
    max_dropped: Share = 0.5
    """The corpus is refused if a larger share of its records is dropped."""

    @field_validator("format")
    @classmethod
    def _known_format(cls, name: str) -> str:
        if name.lower() not in KINDS:
            raise ValueError(f"this release has no format '{name}'. {suggest(name.lower(), KINDS)}")
        return name.lower()

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f"'{name}' is not an encoding. Examples: utf-8, cp1252, utf-16-le.") from None
        return codecs.lookup(name).name


class Corpus(Reading):
    path: Paths | dict[str, Paths]
    """A file, folder, glob or list of them; for `parallel`, one of those per language."""
    languages: Names = Field(default_factory=list)
    """The two of a `tsv` corpus, in the order of its columns."""

    @model_validator(mode="before")
    @classmethod
    def _languages_from_path(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("path"), dict):
            return {"languages": list(given["path"])} | given
        return given

    @field_validator("path", mode="wrap")
    @classmethod
    def _one_message_for_both_forms(cls, given: Any, validate: Any) -> Any:
        try:
            return validate(given)
        except ValueError:
            raise ValueError(
                "give a file, folder, glob or list of them; for `parallel`, per language."
            ) from None

    @model_validator(mode="after")
    def _check_sides(self) -> Self:
        if self.format == "parallel" and len(self.languages) != 2:
            raise wrong_key("path", "`parallel` needs two languages, as in {en: news.en, de: news.de}.")
        if self.format != "parallel" and isinstance(self.path, dict):
            raise wrong_key("path", f"`{self.format}` takes a file, folder, glob or list, not a mapping.")
        if self.format == "tsv" and len(set(self.languages)) != 2:
            raise wrong_key("languages", "`tsv` needs two languages, as in [en, de].")
        return self

    @property
    def kind(self) -> str:
        return KINDS[self.format]
