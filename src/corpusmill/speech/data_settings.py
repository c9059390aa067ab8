"""The settings of a speech model's manifest and features. Each class is what one step depends on."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from corpusmill.core.settings import Settings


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


class Data(Features, Checking):
    """Everything that is settled before training."""
