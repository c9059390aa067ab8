"""One entry of `pretraining`. Each class is what one step's result depends on."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from corpusmill.core.models import Model
from corpusmill.core.schedule import Optimizer
from corpusmill.core.settings import Dropout, Settings, Share, wrong_key


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


class Casing(Settings):
    lowercase: bool = True
    """Lower-case the text and strip its accents. Set it to false for a cased `vocab`."""


class Vocabulary(Casing):
    vocab_size: Annotated[int, Field(ge=16)]
    """The most pieces of a trained vocabulary."""


class Layout(Settings):
    max_seq_length: Annotated[int, Field(ge=8)]
    max_predictions_per_seq: PositiveInt


class Instances(Layout, Casing):
    masked_lm_prob: Annotated[float, Field(gt=0, le=1)] = 0.15
    short_seq_prob: Share = 0.1


class Sharding(Settings):
    dupe_factor: PositiveInt
    """How often each document is cut and masked afresh."""
    shards: PositiveInt
    """Each is one job, which holds its records in memory to shuffle them."""


class Architecture(Settings):
    """In the words of transformers' BertConfig."""

    model_type: Annotated[Literal["bert"], BeforeValidator(_lower)] = "bert"
    hidden_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    intermediate_size: PositiveInt
    max_position_embeddings: PositiveInt = 512
    dropout: Dropout


class Start(Settings):
    initialisation: Literal["normal", "local"]
    """`normal` is BERT's own. With `local`, attention begins on nearby words, which speeds up a short run."""


class Pretraining(Start, Optimizer, Architecture, Sharding, Instances, Vocabulary, Model):
    presets = Path(__file__).with_name("presets.yaml")
    corpus_kind = "documents"

    vocab: str | None = None
    """A WordPiece vocab.txt. Without it, one is trained."""

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.hidden_size % self.num_attention_heads:
            raise wrong_key(
                "num_attention_heads", f"it must divide `hidden_size`, which is {self.hidden_size}."
            )
        if self.max_seq_length > self.max_position_embeddings:
            problem = f"it is over `max_position_embeddings`, which is {self.max_position_embeddings}."
            raise wrong_key("max_seq_length", problem)
        return self
