"""A leg of fine-tuning: what is the same for every loss."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors.torch import load_file, load_model, save_file

from corpusmill.core.gpu_memory import within_memory
from corpusmill.core.io.files import read_json_lines
from corpusmill.core.pretrained.memory import SMALLER_MODEL
from corpusmill.core.pretrained.rows import Example, Rows
from corpusmill.core.pretrained.runtime import Runtime, start_torch
from corpusmill.core.pretrained.settings import Tuning
from corpusmill.core.steps.job import Job
from corpusmill.core.training.legs import Update
from corpusmill.core.training.mixture import Mixture
from corpusmill.core.training.randomness import derive_seed
from corpusmill.core.workers.pytorch import one_gradient_buffer


@dataclass(frozen=True)
class Turn:
    """One update, as an objective sees it."""

    seed: int
    step: int
    piece_size: int
    device_type: str
    mixed: bool

    @contextmanager
    def forward(self, piece: int) -> Iterator[None]:
        """Dropout follows the piece, so it is the same whichever worker has it, and however often."""
        torch.manual_seed(derive_seed(self.seed, "dropout", self.step, piece))
        with torch.autocast(self.device_type, torch.bfloat16, enabled=self.mixed):
            yield


class Objective(Protocol):
    network: Any

    def backward(self, batch: Sequence[Example], turn: Turn) -> float:
        """Add this worker's part of the whole batch's gradient, and return its part of the loss."""

    def hardest(self, train: Rows) -> Example:
        """An example that takes as much memory as any of these can."""

    def validate(self, dev: Sequence[Sequence[Example]]) -> dict[str, float]: ...

    def export(self, best: Path) -> None: ...


class Tuner:
    def __init__(
        self,
        job: Job,
        settings: Tuning,
        open_objective: Callable[[Runtime], Objective],
        train: Rows,
        state: Path | None,
    ) -> None:
        self._settings, self._seed, self._train = settings, job.setting("seed"), train
        self._mixture = Mixture.of(job)
        self._dev = [list(read_json_lines(path)) for path in job.inputs("dev")]
        self._runtime = start_torch(job)
        torch.manual_seed(derive_seed(self._seed, "head"))
        self._objective = open_objective(self._runtime)
        self._weights = [each for each in self._objective.network.parameters() if each.requires_grad]
        with within_memory("for the gradients", SMALLER_MODEL):
            self._gradients = one_gradient_buffer(self._weights)
        groups = [
            {
                "params": [each for each in self._weights if each.ndim > 1],
                "weight_decay": settings.weight_decay,
            },
            {"params": [each for each in self._weights if each.ndim <= 1], "weight_decay": 0.0},
        ]
        self._optimizer = torch.optim.AdamW(groups, fused=True)
        self._mixed = settings.precision == "bfloat16" or (
            settings.precision == "auto" and job.on_gpu and torch.cuda.is_bf16_supported(False)
        )
        if job.on_gpu:
            job.say(
                f"training in {'bfloat16' if self._mixed else settings.precision.replace('auto', 'float32')}"
            )
        if state:
            with within_memory("for the optimizer", SMALLER_MODEL):
                self._restore(state)

    def train(self, start: int, end: int) -> Iterator[Update]:
        for step in range(start, end):
            yield self._update(self._train.take(self._drawn(step)), step)

    def rehearse(self, updates: int) -> Iterator[Update]:
        """On a whole batch of the hardest example, so that every worker's pieces are of full size."""
        batch = [self._objective.hardest(self._train)] * len(self._drawn(0))
        for step in range(updates):
            yield self._update(batch, step)

    def _drawn(self, step: int) -> list[int]:
        return self._settings.batch(self._seed, step, len(self._train), self._mixture)

    def _update(self, batch: Sequence[Example], step: int) -> Update:
        settings, runtime = self._settings, self._runtime
        self._objective.network.train(settings.use_dropout)
        piece_size = min(settings.micro_batch_size, -(-len(batch) // runtime.workers))
        turn, rate = Turn(self._seed, step, piece_size, runtime.device.type, self._mixed), settings.rate(step)
        for group in self._optimizer.param_groups:
            group["lr"] = rate
        self._gradients.zero_()
        with (
            within_memory(f"in update {step + 1:,}", settings.less_memory()),
            _tensor_float_32(settings.precision == "tf32"),
        ):
            loss = torch.tensor(self._objective.backward(batch, turn), device=runtime.device)
        with within_memory("for the optimizer", SMALLER_MODEL):
            runtime.add_up(self._gradients)
            torch.nn.utils.clip_grad_norm_(self._weights, settings.clip_norm)
            self._optimizer.step()
        return Update(step + 1, runtime.add_up(loss).item(), rate)

    def validate(self) -> dict[str, float]:
        self._objective.network.eval()
        return self._objective.validate(self._dev)

    def save(self, state: Path) -> None:
        # Tied weights stand once. `save_model` would list their other names, and in no fixed order.
        named = sorted(self._objective.network.state_dict().items(), reverse=True)
        once = {each.data_ptr() or name: (name, each.contiguous()) for name, each in named}
        save_file(dict(once.values()), state / "model.safetensors")
        moments = self._optimizer.state_dict()["state"]
        flat = {
            f"{index}.{name}": value for index, values in moments.items() for name, value in values.items()
        }
        save_file(flat, state / "optimizer.safetensors")

    def _restore(self, state: Path) -> None:
        load_model(self._objective.network, state / "model.safetensors")
        moments: dict[int, dict[str, Any]] = {}
        for key, value in load_file(state / "optimizer.safetensors").items():
            index, _, name = key.partition(".")
            moments.setdefault(int(index), {})[name] = value.clone()
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})

    def export(self, best: Path) -> None:
        self._objective.export(best)


@contextmanager
def _tensor_float_32(allowed: bool) -> Iterator[None]:
    """For training alone. A CPU, and a card that lacks it, take no notice."""
    torch.backends.cuda.matmul.fp32_precision = "tf32" if allowed else "ieee"
    try:
        yield
    finally:
        torch.backends.cuda.matmul.fp32_precision = "ieee"
