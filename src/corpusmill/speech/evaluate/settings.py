"""The settings of decoding and scoring."""

from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, field_validator, model_validator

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


class Estimating(Settings):
    lm_order: Annotated[int, Field(ge=2, le=6)] = 3
    """The longest n-grams of a language model that is built from corpora."""


class Decoding(Estimating, Searching):
    """How a model's outputs become text."""

    language_model: str | list[str] | None = None
    """A corpus of text, a list of them, or an ARPA file. With it, beam search is scored beside greedy."""

    @field_validator("language_model", mode="wrap")
    @classmethod
    def _check_names(cls, given: Any, validate: Any) -> Any:
        with suppress(ValueError):
            if (names := validate(given)) not in ("", []):
                return names
        raise ValueError("give a corpus, a list of corpora or an ARPA file. The order goes under `lm_order`.")

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        for key in sorted(self.part(Estimating, Searching)) if self.language_model is None else ():
            raise wrong_key(key, "this has no effect without `language_model`. Name one, or remove this.")
        return self
