"""The settings of the filters: a model's, and a corpus's in their place."""

from typing import Annotated, Any, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from corpusmill.core.settings import Names, Settings, Share, wrong_key
from corpusmill.corpora.similarity.settings import Similarity

Ratio = Annotated[float, Field(ge=1)]


class Measuring(Settings):
    """The filters that only a corpus has. Each is off unless it is set."""

    drop_misaligned: bool = False
    """Drop a pair whose sides do not translate each other. It needs no model."""
    min_similarity: Annotated[float, Field(ge=-1, le=1)] | None = None
    """Drop a pair if the cosine of its two sentence embeddings is below this."""
    similarity: Similarity = Field(default_factory=Similarity)
    """The embedding model that `min_similarity` uses, and how it is run."""
    drop_low_quality: bool = False
    """Drop a document that fails one of the Gopher and C4 rules."""
    drop_bad_words: Names = Field(default_factory=list)
    """Drop a record that has a word or phrase from these corpora, which list one on each line."""
    drop_near_duplicates: bool = False
    """Drop a record whose text is nearly the same as an earlier record's."""
    decontaminate: Names = Field(default_factory=list)
    """Drop a record that shares a long run of words with any of these corpora."""
    min_duration: PositiveFloat | None = None
    """Drop an utterance that is shorter than this many seconds."""
    max_duration: PositiveFloat | None = None
    """Drop an utterance that is longer than this many seconds."""
    min_characters_per_second: PositiveFloat | None = None
    """Drop an utterance whose transcript is too short for its audio."""
    max_characters_per_second: PositiveFloat | None = None
    """Drop an utterance whose transcript is too long for its audio."""
    max_silence: Share | None = None
    """Drop an utterance if more than this share of it is silent."""
    max_clipping: Share | None = None
    """Drop an utterance if more than this share of its samples is clipped."""

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        for measure in ("duration", "characters_per_second"):
            _check_range(measure, getattr(self, f"min_{measure}"), getattr(self, f"max_{measure}"))
        if "similarity" in self.measuring and self.min_similarity is None:
            raise wrong_key("similarity", "this is for `min_similarity`. Add that, or remove it.")
        return self

    @property
    def measuring(self) -> list[str]:
        """The keys that are set."""
        return list(self.model_dump(include={*Measuring.model_fields}, exclude_defaults=True))


class Filters(Measuring):
    """What is not set here is left to each model."""

    min: dict[str, float] | None = None
    """Drop a record whose value in a column is below the limit, as in `{score: 0.5}`."""
    max: dict[str, float] | None = None
    """Drop a record whose value in a column is above the limit."""
    drop_empty: bool | None = None
    """Set this to false to keep a test set's empty lines. A model never trains on them."""
    min_words: PositiveInt | None = None
    """Drop a record if a side has fewer words than this."""
    max_words: PositiveInt | None = None
    """Drop a record if a side has more words than this."""
    max_ratio: Ratio | None = None
    """Drop a pair if one side has more than this many times the words of the other."""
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
        _check_range("words", self.min_words, self.max_words)
        for column, least in (self.min or {}).items():
            if least > (most := (self.max or {}).get(column, least)):
                raise wrong_key(f"min.{column}", f"{least:g} is over `max`, which is {most:g}. Lower it.")
        return self

    @property
    def on_text(self) -> dict[str, Any]:
        """Those that are set, of the filters for pairs and lines."""
        return self.model_dump(exclude_none=True, exclude={"min", "max", *Measuring.model_fields})

    @property
    def of_quality(self) -> list[str]:
        """The keys that make the corpus drop records for what their text is like."""
        return [key for key, on in self.on_text.items() if on and key not in ("drop_empty", "drop_leaks")]


class ModelFilters(Settings):
    """For all of a model's training text, except where a corpus has `filters` of its own."""

    min_words: PositiveInt = 1
    """Drop a pair if a side has fewer words than this."""
    max_words: PositiveInt
    """Drop a pair if a side has more words. Korean and scripts without spaces go by characters."""
    max_ratio: Ratio
    """Drop a pair if one side has more than this many times the words of the other."""
    drop_identical: bool = True
    """Drop a pair whose sides are the same."""
    drop_wrong_language: bool = True
    """Drop a record that is surely in another language."""
    drop_duplicates: bool = True
    """Drop a record whose text came earlier, in any corpus."""
    drop_leaks: bool = True
    """Drop training records that are also in the dev or a test corpus."""
    max_dropped: Share = 0.5
    """Refuse a corpus if the filters drop more than this share of it. Leaks and duplicates do not count."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        _check_range("words", self.min_words, self.max_words)
        return self


def _check_range(measure: str, least: float | None, most: float | None) -> None:
    if least and most and least > most:
        raise wrong_key(f"min_{measure}", f"{least} is over `max_{measure}`, which is {most}. Lower it.")
