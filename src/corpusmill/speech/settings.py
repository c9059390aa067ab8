"""One entry of `speech`. Each class is what one step's result depends on."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from corpusmill.core.models import Model
from corpusmill.core.schedule import Optimizer
from corpusmill.core.settings import Dropout, Settings, Share


class Rate(Settings):
    sample_rate: Annotated[int, Field(ge=4000, multiple_of=100)]
    """Audio is resampled to this."""


class Features(Rate):
    mels: PositiveInt
    normalisation: Literal["per_mel", "utterance"]
    """Of each mel over time, as published, or of all together, which keeps a short word's spectrum."""


class Stride(Settings):
    stride: PositiveInt
    """Of the first convolution: 10 ms frames per output frame."""

    def output_frames(self, frames: int) -> int:
        return -(-frames // self.stride)


class Checking(Rate, Stride):
    max_duration: PositiveFloat
    """Longer training utterances are dropped. In seconds."""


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


class Speech(Masking, Optimizer, Architecture, Checking, Model):
    presets = Path(__file__).with_name("presets.yaml")
    corpus_kind = "utterances"
