"""PyTorch on this worker's device, and the few ways in which workers share their work."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
import transformers
from torch import distributed

from corpusmill.core.errors import UserError
from corpusmill.core.gpu_memory import within_memory
from corpusmill.core.steps.job import Job
from corpusmill.core.training.progress import SECONDS_BETWEEN_LINES
from corpusmill.core.workers.pytorch import open_device

T = TypeVar("T")
# Rounding moves an output by less than this share of the largest.
ROUNDING = 1e-4


@dataclass(frozen=True)
class Runtime:
    device: Any
    rank: int
    workers: int
    say: Callable[[str], None] = print

    def own(self, pieces: Iterable[T]) -> list[tuple[int, T]]:
        """This worker's pieces, with their numbers. None is repeated or left out to even the shares."""
        return list(enumerate(pieces))[self.rank :: self.workers]

    def add_up(self, tensor: Any) -> Any:
        """In place, over all workers."""
        if self.workers > 1:
            distributed.all_reduce(tensor)
        return tensor

    def spread(self, work: Callable[[list[int]], Iterable[T]], pieces: Sequence[list[int]]) -> list[T]:
        """`work` answers for each index of a piece. Every worker gets all answers, in order of index."""
        found: list[tuple[int, T]] = []
        shown = time.monotonic()
        with torch.inference_mode(), within_memory("while scoring", "Lower `eval_micro_batch_size`"):
            for number, piece in self.own(pieces):
                found += zip(piece, work(piece), strict=True)
                if time.monotonic() - shown > SECONDS_BETWEEN_LINES:
                    self.say(f"batch {number + 1:,} of {len(pieces):,}")
                    shown = time.monotonic()
        if self.workers > 1:
            shares: list[Any] = [None] * self.workers
            distributed.all_gather_object(shares, found)
            found = [pair for share in shares for pair in share]
        return [answer for _, answer in sorted(found, key=lambda pair: pair[0])]


def start_torch(job: Job) -> Runtime:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return Runtime(open_device(job), job.rank, job.workers, job.say)


def by_length(lengths: Sequence[int], size: int) -> list[list[int]]:
    """Indices in pieces of like length, which need little padding. Any that cannot fit fails first."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    return [order[start : start + size] for start in range(0, len(order), size)]


def differ(one: Any, other: Any) -> bool:
    """By more than rounding."""
    return bool((one - other).abs().max() > ROUNDING * one.abs().max())


def finite(outputs: Any) -> Any:
    if not torch.isfinite(outputs).all():
        raise UserError(
            "The model's outputs are not finite: it diverged, or its weights are damaged. "
            "If it was trained here, lower `learning_rate`."
        )
    return outputs
