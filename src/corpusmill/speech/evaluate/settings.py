"""The settings of decoding and scoring."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from corpusmill.core.settings import Settings, wrong_key


class Choosing(Settings):
    best_model_metric: Literal["wer", "cer"] = "wer"
    """On `dev`, it chooses the best model, and an experiment's best point of its grid."""


class Normalising(Settings):
    normaliser: Literal["labels", "whisper", "whisper-basic"] = "labels"
    """Of references and hypotheses before scoring: our own, Whisper's for English, or its basic one."""


class Searching(Settings):
    beam_size: Annotated[PositiveInt, Field(le=100_000)] = 128
    """Hypotheses that the search with `language_model` keeps at each frame."""
    lm_weight: NonNegativeFloat | None = None
    """Multiplies the language model's log10 probability. Tuned on dev unless given."""
    word_score: float | None = None
    """Added for each word. Tuned on dev unless given."""

    @property
    def to_tune(self) -> list[str]:
        return [name for name in ("lm_weight", "word_score") if getattr(self, name) is None]


class Decoding(Searching):
    """How a model's outputs become text."""

    language_model: Annotated[str, Field(min_length=1)] | None = None
    """An ARPA file of words, compressed or not. With it, beam search is scored beside greedy decoding."""

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        for key in sorted(self.part(Searching)) if self.language_model is None else ():
            raise wrong_key(key, "this has no effect without `language_model`. Name one, or remove this.")
        return self
