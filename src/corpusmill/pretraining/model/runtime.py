"""TensorFlow on this worker's device, set to repeat its bits."""

from collections.abc import Iterator
from contextlib import contextmanager

import tensorflow as tf

from corpusmill.core.errors import UserError
from corpusmill.core.steps.job import Job
from corpusmill.pretraining.dataset.ranks import Ranks


def start_tensorflow(job: Job) -> Ranks:
    tf.config.threading.set_intra_op_parallelism_threads(job.threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()
    # Otherwise a recent GPU rounds float32 products to 10 bits, and scores differ from the export's.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    if job.on_gpu:
        _take_gpu(job.local_rank)
    return Ranks.start(job.workers)


def compute_capability() -> tuple[int, int] | None:
    """Of this worker's GPU, if it has one."""
    gpus = tf.config.get_visible_devices("GPU")
    return tf.config.experimental.get_device_details(gpus[0]).get("compute_capability") if gpus else None


@contextmanager
def tensor_float_32(allowed: bool) -> Iterator[None]:
    """For training alone."""
    tf.config.experimental.enable_tensor_float_32_execution(allowed)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(False)


@contextmanager
def within_memory(doing: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except tf.errors.ResourceExhaustedError as error:
        print(error.message, flush=True)
        raise UserError(f"TensorFlow ran out of memory {doing}. {remedy}.") from None


def _take_gpu(number: int) -> None:
    gpus = tf.config.list_physical_devices("GPU")
    if not gpus:
        raise UserError(
            "TensorFlow cannot use this machine's GPU. It needs driver 525 or later. Or set `device: cpu`."
        )
    if number >= len(gpus):
        raise UserError(f"Each worker needs a GPU, and this machine has only {len(gpus)}. Lower `workers`.")
    tf.config.set_visible_devices(gpus[number], "GPU")
    tf.config.experimental.set_memory_growth(gpus[number], True)
