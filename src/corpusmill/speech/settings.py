"""One entry of `speech`. Each class is what one step's result depends on."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from corpusmill.core.models import Model
from corpusmill.core.schedule import Optimizer
from corpusmill.core.settings import Dropout, Settings, Share
from corpusmill.speech.data_settings import Data, Features, Stride
from corpusmill.speech.decoding_settings import Decoding


class Block(Settings):
    channels: PositiveInt
    kernel: PositiveInt
    dilation: PositiveInt = 1
    dropout: Dropout = 0

    @field_validator("kernel")
    @classmethod
    def _odd(cls, kernel: int) -> int:
        if kernel % 2 == 0:
            raise ValueError("a kernel must be odd, so that padding keeps the length.")
        return kernel


class Architecture(Features, Stride):
    prologue: Block
    blocks: Annotated[list[Block], Field(min_length=1)]
    """Jasper's B. Each block has a residual connection from every earlier one."""
    repeats: PositiveInt
    """Jasper's R: convolutions per block."""
    epilogue: list[Block]


class Masking(Settings):
    """SpecAugment."""

    frequency_masks: NonNegativeInt
    frequency_mask_width: NonNegativeInt
    time_masks: NonNegativeInt
    time_mask_width: NonNegativeInt
    time_mask_share: Share
    """No time mask is longer than this share of its utterance."""


class Speech(Decoding, Masking, Optimizer, Architecture, Data, Model):
    presets = Path(__file__).with_name("presets.yaml")
    corpus_kind = "utterances"
