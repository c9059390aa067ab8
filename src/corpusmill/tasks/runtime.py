"""PyTorch on this worker's device, and the few ways in which workers share their work."""

import atexit
import os
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
import transformers
from torch import distributed

from corpusmill.core.errors import UserError
from corpusmill.core.steps.job import Job
from corpusmill.core.training.progress import SECONDS_BETWEEN_LINES
from corpusmill.tasks.memory import within_memory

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
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats its bits only with this.
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    torch.set_num_threads(job.threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if job.on_gpu:
        _take_gpu(job)
    if job.workers > 1:
        meeting = distributed.FileStore(str(job.scratch / "workers"), job.workers)
        backend = "nccl" if job.on_gpu else "gloo"
        distributed.init_process_group(backend, store=meeting, rank=job.rank, world_size=job.workers)
        atexit.register(distributed.destroy_process_group)
    return Runtime(
        torch.device(f"cuda:{job.local_rank}" if job.on_gpu else "cpu"), job.rank, job.workers, job.say
    )


def _take_gpu(job: Job) -> None:
    if not torch.cuda.is_available():
        raise UserError("PyTorch cannot use this machine's GPU. Update its driver, or set `device: cpu`.")
    if job.local_rank >= (count := torch.cuda.device_count()):
        raise UserError(f"`workers` is {job.workers}, and each needs a GPU, but there are {count}. Lower it.")
    torch.cuda.set_device(job.local_rank)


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
