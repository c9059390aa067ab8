"""Starting PyTorch on this worker's device, so that it repeats its bits."""

import atexit
import os
from typing import Any

import torch
from torch import distributed

from corpusmill.core.errors import UserError
from corpusmill.core.steps.job import Job


def open_device(job: Job) -> Any:
    """With several workers, it also joins them."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats its bits only with this.
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    torch.set_num_threads(job.threads)
    if job.on_gpu:
        _take_gpu(job)
    if job.workers > 1:
        meeting = distributed.FileStore(str(job.scratch / "workers"), job.workers)
        backend = "nccl" if job.on_gpu else "gloo"
        distributed.init_process_group(backend, store=meeting, rank=job.rank, world_size=job.workers)
        atexit.register(distributed.destroy_process_group)
    return torch.device(f"cuda:{job.local_rank}" if job.on_gpu else "cpu")


def _take_gpu(job: Job) -> None:
    if not torch.cuda.is_available():
        raise UserError("PyTorch cannot use this machine's GPU. Update its driver, or set `device: cpu`.")
    if job.local_rank >= (count := torch.cuda.device_count()):
        raise UserError(f"`workers` is {job.workers}, and each needs a GPU, but there are {count}. Lower it.")
    torch.cuda.set_device(job.local_rank)


def one_gradient_buffer(weights: list[Any]) -> Any:
    """Each gradient becomes a view of one tensor, which the workers add up in one exchange."""
    buffer = weights[0].new_zeros(sum(each.numel() for each in weights))
    for each, part in zip(weights, buffer.split([each.numel() for each in weights]), strict=True):
        each.grad = part.as_strided(each.shape, each.stride())
    return buffer
