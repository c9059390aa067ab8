"""One entry of `pretraining`. Each class is what one step's result depends on."""

from pathlib import Path
from typing import Literal, Self

from pydantic import PositiveInt, model_validator

from corpusmill.core.schedule import Optimizer
from corpusmill.core.settings import Dropout, Settings, wrong_key
from corpusmill.pretraining.data_settings import Data, ModelType


class Architecture(ModelType):
    """In the words of transformers' BertConfig."""

    hidden_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    intermediate_size: PositiveInt
    max_position_embeddings: PositiveInt = 512
    dropout: Dropout


class Start(Settings):
    initialisation: Literal["normal", "local"]
    """`normal` is BERT's own. With `local`, attention begins on nearby words, which speeds up a short run."""


class Pretraining(Start, Optimizer, Architecture, Data):
    presets = Path(__file__).with_name("presets.yaml")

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
