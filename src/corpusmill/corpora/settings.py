"""One entry of `corpora`."""

import codecs
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from corpusmill.core.errors import suggest
from corpusmill.core.settings import Names, Settings, Share, wrong_key
from corpusmill.corpora.filters.settings import Filters
from corpusmill.corpora.sources.settings import Location

# What each format's records are, and so which family can use it.
KINDS = {
    "parallel": "sentence pairs",
    "tsv": "sentence pairs",
    "tmx": "sentence pairs",
    "lines": "lines",
    "nemo": "utterances",
    "librispeech": "utterances",
    "commonvoice": "utterances",
    "kaldi": "utterances",
    "jasper": "utterances",
    "deepspeech": "utterances",
    "text": "documents",
    "wikitext": "documents",
    "jsonl": "documents",
    "tfrecord": "pretraining records",
    "mnli": "MNLI examples",
    "qqp": "QQP examples",
    "race": "RACE questions",
    "lambada": "LAMBADA passages",
    "dpr-passages": "passages",
    "dpr-questions": "questions",
    "dpr-train": "questions with passages",
}
# The settings that only one format has.
OPTIONS = {"columns": "tsv", "quoted": "tsv", "text_key": "jsonl", "allow_commands": "kaldi"}
# These are read in batches, and have `languages` and `filters`.
SENTENCE_KINDS = ("sentence pairs", "lines")


class Reading(Settings):
    format: Annotated[str, Field(json_schema_extra={"enum": list(KINDS)})]
    """How the files are laid out."""
    encoding: str = "utf-8"
    """For the files that have no byte order mark and are not UTF-8."""
    max_dropped: Share = 0.5
    """The corpus is refused if a larger share of its records is dropped."""
    languages: Names = Field(default_factory=list)
    """The two of a `tsv` or `tmx` corpus. A `lines` corpus may name its one."""
    columns: list[Annotated[int | str, Field(union_mode="left_to_right")]] = Field(default_factory=list)
    """Where a `tsv` corpus has each of its languages: two headings, or two numbers counted from 1."""
    quoted: bool | None = None
    """Whether a `tsv` corpus follows CSV's rules for quotes. Unset, one that seems to is refused."""
    text_key: str = "text"
    """The key of each document's text in a `jsonl` corpus."""
    allow_commands: bool = False
    """Run the shell commands in a `kaldi` corpus's wav.scp. Set it only for a folder that you trust."""
    filters: Filters = Field(default_factory=Filters)
    """For pairs and lines. Each that is set takes the place of the model's."""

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

    @field_validator("columns")
    @classmethod
    def _two_columns(cls, columns: list[int | str]) -> list[int | str]:
        two_of_a_kind = len(columns) == len(set(columns)) == 2 and type(columns[0]) is type(columns[1])
        if columns and (not two_of_a_kind or any(isinstance(one, int) and one < 1 for one in columns)):
            raise ValueError("give two headings, or two numbers counted from 1, as in [1, 2].")
        return columns

    @property
    def options(self) -> dict[str, Any]:
        """The settings that are this format's own."""
        return {key: getattr(self, key) for key, owner in OPTIONS.items() if owner == self.format}


class Corpus(Location, Reading):
    @model_validator(mode="before")
    @classmethod
    def _languages_from_path(cls, given: Any) -> Any:
        for key in ("path", "url") if isinstance(given, dict) else ():
            if isinstance(given.get(key), dict):
                return {"languages": list(given[key])} | given
        return given

    @model_validator(mode="after")
    def _check_sides(self) -> Self:
        sided = {key: sides for key in ("path", "url") if isinstance(sides := getattr(self, key), dict)}
        if self.format == "parallel" and not sided and self.url:
            problem = "`parallel` needs a `url` for each language, or each one's `path` in the archive"
            raise wrong_key("path", f"{problem}, as in {{en: news.en, de: news.de}}.")
        for key, sides in (sided or {"path": {}}).items() if self.format == "parallel" else ():
            if len(sides) != 2:
                raise wrong_key(key, "`parallel` needs two languages, as in {en: news.en, de: news.de}.")
        for key, sides in sided.items():
            if self.format != "parallel":
                takes = "a URL" if key == "url" else "a file, folder, glob"
                raise wrong_key(key, f"`{self.format}` takes {takes} or list, not a mapping.")
            if key == "url" and set(sides) != set(sided.get("path", sides)):
                raise wrong_key(key, f"`path` has {' and '.join(sided['path'])}. Name the same languages.")
            if set(sides) != set(self.languages):
                raise wrong_key("languages", f"`{key}` has {' and '.join(sides)}. Remove this key.")
        if self.kind == "sentence pairs" and not len(self.languages) == len(set(self.languages)) == 2:
            raise wrong_key("languages", f"`{self.format}` needs two languages, as in [en, de].")
        if self.kind == "lines" and len(self.languages) > 1:
            raise wrong_key("languages", "`lines` are in one language. For pairs, use `parallel` or `tsv`.")
        return self

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        for key, owner in OPTIONS.items():
            if owner != self.format and key in self.part(Reading):
                raise wrong_key(key, f"this is for `{owner}`, not for `{self.format}`. Remove it.")
        for key in ("languages", "filters") if self.kind not in SENTENCE_KINDS else ():
            if key in self.part(Reading):
                raise wrong_key(key, f"this is for pairs and lines, not for {self.kind}. Remove it.")
        for key in ("max_ratio", "drop_identical") if self.kind == "lines" else ():
            if getattr(self.filters, key):
                raise wrong_key(f"filters.{key}", "this compares the two sides of a pair. Remove it.")
        if self.filters.drop_wrong_language and not self.languages:
            raise wrong_key("languages", "`drop_wrong_language` needs the language, as in [de].")
        return self

    @property
    def kind(self) -> str:
        return KINDS[self.format]
