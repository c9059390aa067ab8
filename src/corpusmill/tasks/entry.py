"""What the entries of `tasks` share. Each `Settings` class is what one step's result depends on."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from corpusmill.core.hub import Revision
from corpusmill.core.machine import Device
from corpusmill.core.models import Entry, Trained
from corpusmill.core.settings import Names, Settings, wrong_key
from corpusmill.core.training.mixture import Mixture
from corpusmill.core.training.randomness import epoch_order
from corpusmill.core.training.schedule import Optimizer
from corpusmill.tasks.folders import Needs

Length = Annotated[int, Field(ge=4)]


class Batching(Settings):
    eval_micro_batch_size: PositiveInt
    """Examples that a worker scores at once."""
    device: Device = "auto"
    """`auto` is a GPU if there is one. `gpu` fails where there is none."""


class Tuning(Batching, Optimizer):
    epochs: NonNegativeInt | None
    """The most passes over the data; 0 only evaluates. Raising it carries on."""
    keep_last: bool = False
    """Train on each epoch's last, short batch too."""
    micro_batch_size: PositiveInt
    """A batch is accumulated in pieces of this size, sorted by length."""
    use_dropout: bool = True
    """Train with the dropout that the model's config.json has."""
    precision: Literal["auto", "float32", "tf32", "bfloat16"] = "auto"
    """Of training. `auto` is mixed bfloat16 on a GPU that has it. Scoring is always in float32."""

    def updates(self, steps: int | None, examples: int) -> int:
        """Training ends at `epochs` or at `steps`, whichever comes first."""
        return min(filter(None, (steps, self.epochs and self.epochs * self._per_epoch(examples))))

    def batch(self, seed: int, step: int, examples: int, mixture: Mixture | None = None) -> list[int]:
        """The examples of update `step`, counted from 0."""
        if mixture:
            return list(map(int, mixture.take(step * self.batch_size, self.batch_size)))
        epoch, place = divmod(step, self._per_epoch(examples))
        start = place * self.batch_size
        return [int(index) for index in epoch_order(seed, epoch, examples)[start : start + self.batch_size]]

    def less_memory(self) -> str:
        """What to change if an update does not fit."""
        if self.micro_batch_size > 1:
            return f"Lower `micro_batch_size`, which is {self.micro_batch_size}"
        return "It took one example at a time, so lower `seq_length`, or name a smaller `model`"

    def _per_epoch(self, examples: int) -> int:
        whole, left = divmod(examples, self.batch_size)
        return whole + bool(left and (self.keep_last or not whole))


class TaskEntry(Batching, Entry):
    presets = Path(__file__).with_name("presets.yaml")

    task: str
    model: Annotated[str, Field(min_length=1)]
    """pretraining/NAME or tasks/NAME, else a folder, else a name on the Hugging Face hub."""
    model_revision: Revision | None = None
    """The hub model's branch, tag or commit."""
    dev: Names = Field(default_factory=list)
    """Scored. In training they choose the best model, pooled."""

    @classmethod
    def tasks(cls) -> tuple[str, ...]:
        return get_args(cls.model_fields["task"].annotation)

    @classmethod
    def over_preset(cls, preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        own: dict[str, Any] = preset[str(given.get("task", cls.tasks()[0])).upper()]
        return own | ({"epochs": None} if given.get("steps") and "epochs" in own else {}) | given

    @field_validator("task", mode="before")
    @classmethod
    def _any_case(cls, name: Any) -> str:
        return str(name).upper()

    @model_validator(mode="after")
    def _has_something_to_score(self) -> Self:
        if not self.splits:
            raise wrong_key("dev" if self.trains else "test", "this key is required: name a corpus to score.")
        return self

    @property
    def trains(self) -> bool:
        return False

    @property
    def needs(self) -> Needs:
        raise NotImplementedError

    @property
    def splits(self) -> list[tuple[str, str]]:
        return [*((name, "dev") for name in self.dev), *super().splits]

    def starts(self) -> dict[str, str]:
        return {"model": self.model}

    def check_against(self, corpora: Mapping[str, Any], entries: Mapping[str, Entry]) -> None:
        root = self.model
        while isinstance(start := entries.get(root), TaskEntry):
            if not start.trains:
                raise wrong_key("model", f"{root} trains no model. Name its `model`, {start.model}.")
            root = start.model
        if start and not root.startswith("pretraining/"):
            raise wrong_key("model", "a task starts from pretraining/NAME or tasks/NAME.")
        if self.needs.causal and self.model in entries:
            problem = f"{self.task} needs a causal language model such as GPT-2, and {self.model} is not one."
            raise wrong_key("model", f"{problem} A masked model would see the words that it should predict.")
        positions = getattr(start, "max_position_embeddings", None)
        if positions and (self.needs.length or 0) > positions:
            raise wrong_key("seq_length", f"{root} has only {positions} positions. Lower it.")


class TunedEntry(Tuning, TaskEntry, Trained):
    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if self.trains and not self.train:
            raise wrong_key("train", "this key is required, unless `epochs` is 0.")
        if self.trains and not self.dev and self.needs_dev:
            raise wrong_key("dev", "this key is required: it chooses the best model.")
        return self

    @property
    def trains(self) -> bool:
        return self.epochs != 0

    @property
    def needs_dev(self) -> bool:
        return True

    def warnings(self) -> Iterator[str]:
        return iter(()) if self.epochs else super().warnings()  # Those may end it before `steps` do.

    def has_end(self) -> bool:
        return self.steps is not None or self.epochs is not None
