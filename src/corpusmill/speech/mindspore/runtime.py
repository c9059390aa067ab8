"""Starting MindSpore, with as many threads as the job has."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import mindspore
import numpy as np
from mindspore import communication

from corpusmill.core.errors import UserError
from corpusmill.core.steps.job import Job

# One to dispatch operators, and one that only runs kernels.
FEWEST_THREADS = 2
LONGEST_WAIT_SECONDS = 3600


def start_mindspore(job: Job) -> None:
    # With AVX-512, oneDNN has no kernel for MindSpore's layout and falls back to one 40 times as slow.
    os.environ.setdefault("ONEDNN_MAX_CPU_ISA", "AVX2")
    threads = max(job.threads, FEWEST_THREADS)
    mindspore.set_context(mode=mindspore.GRAPH_MODE)
    mindspore.set_deterministic(True)
    mindspore.runtime.dispatch_threads_num(1)
    mindspore.device_context.cpu.op_tuning.threads_num(threads - 1)
    with _explaining_gpu_faults(job):
        mindspore.set_device(*(("GPU", job.local_rank) if job.on_gpu else ("CPU",)))
    if job.workers > 1:
        # The others wait while the first commits a leg, and MindSpore would give up within a minute or so.
        for limit in ("MS_CPU_COMM_OP_TIMEOUT", "MS_NODE_TIMEOUT"):
            os.environ.setdefault(limit, str(LONGEST_WAIT_SECONDS))
        communication.init()
        assert communication.get_rank() == job.rank
    # oneDNN divides its sums by the cores that it sees at its first convolution, whatever MindSpore is told.
    # That changes a model's bits, which must follow `threads` and not the machine.
    with _explaining_gpu_faults(job), _seeing_cores(threads):
        mindspore.nn.Conv2d(2, 2, 3)(mindspore.Tensor(np.ones((2, 2, 4, 4), np.float32))).asnumpy()


@contextmanager
def _explaining_gpu_faults(job: Job) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError) as error:
        if not job.on_gpu:
            raise
        # The cause stands among pages about Ascend's plugin and C++ frames.
        cause = re.search(r"libmindspore_gpu\S* failed\. (.+)|Cuda error:\s+-+\s+(.+)", str(error))
        raise UserError(
            "MindSpore cannot use this GPU: it needs CUDA 11 and cuDNN 8, which `--sdm conda` brings. Or set "
            f"`backend: torch`, or `device: cpu`. It said: {cause[1] or cause[2] if cause else error}"
        ) from error


@contextmanager
def _seeing_cores(count: int) -> Iterator[None]:
    if sys.platform != "linux":
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        for thread in Path("/proc/self/task").iterdir():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), allowed)
