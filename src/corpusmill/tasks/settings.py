"""One entry of `tasks`. Each class is what one step's result depends on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from corpusmill.core.models import Entry, Model
from corpusmill.core.schedule import Optimizer
from corpusmill.core.settings import Settings, wrong_key


def _upper(value: Any) -> Any:
    return value.upper() if isinstance(value, str) else value


class Encoding(Settings):
    seq_length: Annotated[int, Field(ge=4)]
    """In tokens. A longer pair is cut from the right."""


class Evaluation(Encoding):
    eval_micro_batch_size: PositiveInt


class FineTuning(Evaluation, Optimizer):
    task: Annotated[Literal["MNLI"], BeforeValidator(_upper)]
    epochs: PositiveInt | None
    """The most passes over the data. Raising it carries on. A preset's does not apply beside `steps`."""
    micro_batch_size: PositiveInt
    """A batch is accumulated in pieces of this size, sorted by length."""

    def updates(self, steps: int | None, examples: int) -> int:
        """Training ends at `epochs` or at `steps`, whichever comes first."""
        by_epochs = self.epochs and max(1, self.epochs * examples // self.batch_size)
        return min(filter(None, (steps, by_epochs)))


class Task(FineTuning, Model):
    presets = Path(__file__).with_name("presets.yaml")
    corpus_kind = "MNLI examples"

    model: Annotated[str, Field(min_length=1)]
    """pretraining/NAME or tasks/NAME, else a folder, else a name on the Hugging Face hub."""
    model_revision: Annotated[str, Field(pattern=r"^[\w.-]+$")] | None = None
    """The hub model's branch, tag or commit."""

    @classmethod
    def over_preset(cls, preset: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        return preset | ({"epochs": None} if given.get("steps") else {}) | given

    def has_end(self) -> bool:
        return self.steps is not None or self.epochs is not None

    def starts(self) -> dict[str, str]:
        return {"model": self.model}

    def check_against(self, corpora: Mapping[str, Any], entries: Mapping[str, Entry]) -> None:
        root = self.model
        while isinstance(start := entries.get(root), Task):
            root = start.model
        if start and not root.startswith("pretraining/"):
            raise wrong_key("model", "a task starts from pretraining/NAME or tasks/NAME.")
        positions = getattr(start, "max_position_embeddings", None)
        if positions and self.seq_length > positions:
            raise wrong_key("seq_length", f"{root} has only {positions} positions. Lower it.")
