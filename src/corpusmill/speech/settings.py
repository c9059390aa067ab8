"""One entry of `speech`. Each class is what one step's result depends on."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator, model_validator

from corpusmill.core.models import Trained
from corpusmill.core.settings import Dropout, Name, Settings, Share, wrong_key
from corpusmill.core.training.schedule import Optimizer
from corpusmill.speech.data.settings import Data, Features, Stride
from corpusmill.speech.evaluate.settings import Decoding

Beta = Annotated[float, Field(ge=0, lt=1)]


class Block(Settings):
    channels: PositiveInt
    """Of each convolution's output."""
    kernel: PositiveInt
    """In frames. It must be odd."""
    dilation: PositiveInt = 1
    """The frames from one of the kernel's taps to the next."""
    dropout: Dropout = 0
    """After each ReLU."""

    @field_validator("kernel")
    @classmethod
    def _odd(cls, kernel: int) -> int:
        if kernel % 2 == 0:
            raise ValueError("a kernel must be odd, so that padding keeps the length.")
        return kernel


class Architecture(Features, Stride):
    prologue: Block
    """The first convolution, which has the `stride`."""
    blocks: Annotated[list[Block], Field(min_length=1)]
    """Jasper's B. Each block has a residual connection from every earlier one."""
    repeats: PositiveInt
    """Jasper's R: convolutions per block."""
    epilogue: list[Block]
    """The convolutions between the blocks and the output layer."""

    @property
    def layers(self) -> list[Block]:
        """Those that end in a ReLU, in order."""
        return [self.prologue, *(block for block in self.blocks for _ in range(self.repeats)), *self.epilogue]


class Masking(Settings):
    """SpecAugment."""

    frequency_masks: NonNegativeInt
    """Bands that SpecAugment blanks in each training utterance."""
    frequency_mask_width: NonNegativeInt
    """The widest band, in mels."""
    time_masks: NonNegativeInt
    """Spans that SpecAugment blanks in each training utterance."""
    time_mask_width: NonNegativeInt
    """The longest span, in frames."""
    time_mask_share: Share
    """No time mask is longer than this share of its utterance."""


class Learning(Optimizer):
    """How an update is made."""

    batch_size: PositiveInt
    """The most utterances of one update, over all workers."""
    batch_seconds: PositiveFloat | None = None
    """The most audio of one update, over all workers and with padding."""
    accumulation_steps: PositiveInt = 1
    """Each worker takes its share of an update in this many passes, which need less memory."""
    optimizer: Literal["adamw", "novograd"] = "adamw"
    """The presets' rates are AdamW's. NovoGrad needs one several times as high."""
    betas: tuple[Beta, Beta] | None = None
    """Unset, 0.9 and 0.98 for AdamW, and 0.95 and 0.98 for NovoGrad."""
    precision: Literal["auto", "float32", "float16"] = "auto"
    """Of the convolutions in training. `auto` is float16 on a GPU. Scoring is always in float32."""


class Speech(Decoding, Masking, Learning, Architecture, Data, Trained):
    presets = Path(__file__).with_name("presets.yaml")
    corpus_kind = "utterances"

    pretrained: Annotated[str, Field(min_length=1)] | None = None
    """The model to start from or to score: speech/NAME, else a folder such as an earlier run's `best`."""
    dev: Name | None = None
    """Chooses the best model, and is scored."""
    steps: NonNegativeInt | None
    """The most updates; 0 only scores `pretrained`. Raising it carries on from the last checkpoint."""

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not self.pretrained and not self.train:
            raise wrong_key("train", "this key is required, unless `pretrained` names a model to score.")
        if not self.pretrained and self.steps == 0:
            raise wrong_key("steps", "0 only scores a model. Name it in `pretrained`, or raise this.")
        if self.trains and not self.dev:
            raise wrong_key("dev", "this key is required: it chooses the best model.")
        if not self.splits:
            raise wrong_key("test", "this key is required: name a corpus to score.")
        if self.trains and self.batch_size < (passes := self.workers * self.accumulation_steps):
            problem = f"it is shared among {passes} passes (`workers` times `accumulation_steps`)."
            raise wrong_key("batch_size", f"{problem} Raise it to at least that.")
        return self

    @property
    def trains(self) -> bool:
        return bool(self.train) and self.steps != 0

    @property
    def splits(self) -> list[tuple[str, str]]:
        return [*([(self.dev, "dev")] if self.dev else []), *super().splits]

    def starts(self) -> dict[str, str]:
        return {"pretrained": self.pretrained} if self.pretrained else {}
