"""The settings of the filters: a model's, and a corpus's in their place."""

from typing import Annotated, Any, Self

from pydantic import Field, PositiveInt, model_validator

from corpusmill.core.settings import Settings, wrong_key

Ratio = Annotated[float, Field(ge=1)]


class Filters(Settings):
    """What is not set here is left to each model."""

    min: dict[str, float] | None = None
    """By column, the least value that is kept, as in `{score: 0.5}`. For any kind of record."""
    max: dict[str, float] | None = None
    """By column, the greatest value that is kept."""
    drop_empty: bool | None = None
    """Off, a test set keeps its empty lines. A model never trains on them."""
    min_words: PositiveInt | None = None
    """A shorter side drops the record."""
    max_words: PositiveInt | None = None
    """A longer side drops the record."""
    max_ratio: Ratio | None = None
    """The most that one side's words may outnumber the other's."""
    drop_identical: bool | None = None
    """Drop a pair whose sides are the same."""
    drop_wrong_language: bool | None = None
    """Drop a record that is surely in another language."""
    drop_duplicates: bool | None = None
    """Drop a record whose text came earlier."""
    drop_leaks: bool | None = None
    """Drop a record that is also in a model's dev or test corpus."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        _check_lengths(self.min_words, self.max_words)
        for column, least in (self.min or {}).items():
            if least > (most := (self.max or {}).get(column, least)):
                raise wrong_key(f"min.{column}", f"{least:g} is over `max`, which is {most:g}. Lower it.")
        return self

    @property
    def on_text(self) -> dict[str, Any]:
        """Those that are set, of the filters for pairs and lines."""
        return self.model_dump(exclude_none=True, exclude={"min", "max"})

    @property
    def of_quality(self) -> list[str]:
        """The keys that make the corpus drop records for what their text is like."""
        return [key for key, on in self.on_text.items() if on and key not in ("drop_empty", "drop_leaks")]


class ModelFilters(Settings):
    """For all of a model's training text, except where a corpus has `filters` of its own."""

    min_words: PositiveInt = 1
    """A shorter side drops the pair."""
    max_words: PositiveInt
    """A longer side drops the pair. Chinese, Japanese, Korean and the like are measured by characters."""
    max_ratio: Ratio
    """The most that one side's words may outnumber the other's."""
    drop_identical: bool = True
    """Drop a pair whose sides are the same."""
    drop_wrong_language: bool = True
    """Drop a record that is surely in another language."""
    drop_duplicates: bool = True
    """Drop a record whose text came earlier, in any corpus."""
    drop_leaks: bool = True
    """Drop training records that are also in the dev or a test corpus."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        _check_lengths(self.min_words, self.max_words)
        return self


def _check_lengths(least: int | None, most: int | None) -> None:
    if least and most and least > most:
        raise wrong_key("min_words", f"{least} is over `max_words`, which is {most}. Lower it.")
