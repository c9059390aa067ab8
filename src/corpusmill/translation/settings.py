"""One entry of `translation`. Each class is what one step's result depends on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from corpusmill.core.models import Entry, Model
from corpusmill.core.settings import Dropout, Settings, Share, wrong_key
from corpusmill.corpora.filter_settings import ModelFilters


class Languages(Settings):
    src: str
    trg: str


class Cleaning(ModelFilters, Languages):
    pass


class Vocabulary(Settings):
    vocab_size: Annotated[int, Field(ge=8)]
    """The most SentencePiece pieces, shared by both languages."""
    vocab_sample: PositiveInt
    """The most pairs that the vocabulary is learnt from."""


class Teacher(Settings):
    best_model_metric: Literal["chrf", "ce-mean-words", "bleu-detok"] = "chrf"
    encoder_layers: PositiveInt
    decoder_layers: PositiveInt
    dim: PositiveInt
    ffn_dim: PositiveInt
    heads: PositiveInt
    dropout: Dropout
    label_smoothing: Share
    exponential_smoothing: Share
    max_length: PositiveInt
    """In pieces. Longer sentences are cut for training."""
    batch_size: PositiveInt
    """Pairs per update."""
    learning_rate: PositiveFloat
    warmup_steps: PositiveInt
    inverse_sqrt_steps: PositiveInt
    """The update from which the rate falls with the inverse square root."""
    clip_norm: NonNegativeFloat
    valid_beam_size: PositiveInt
    workspace: PositiveInt
    """Marian's working memory, in MB."""

    @model_validator(mode="after")
    def _check_heads(self) -> Self:
        if self.dim % self.heads:
            raise wrong_key("heads", f"{self.heads} heads do not divide `dim`, which is {self.dim}.")
        return self


class Decoding(Settings):
    beam_size: PositiveInt


class Translation(Decoding, Teacher, Vocabulary, Cleaning, Model):
    presets = Path(__file__).with_name("presets.yaml")
    corpus_kind = "sentence pairs"

    def check_against(self, corpora: Mapping[str, Any], entries: Mapping[str, Entry]) -> None:
        for key, name, _ in self.uses():
            if {self.src, self.trg} != set(languages := corpora[name].languages):
                problem = f"'{name}' is in {' and '.join(languages)}. This needs {self.src} and {self.trg}."
                raise wrong_key(key, problem)
