"""TensorFlow on this worker's device, set to repeat its bits."""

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


def _take_gpu(number: int) -> None:
    gpus = tf.config.list_physical_devices("GPU")
    if not gpus:
        raise UserError("TensorFlow cannot use this machine's GPU. Update its driver, or set `device: cpu`.")
    if number >= len(gpus):
        raise UserError(f"Each worker needs a GPU, and this machine has only {len(gpus)}. Lower `workers`.")
    tf.config.set_visible_devices(gpus[number], "GPU")
    tf.config.experimental.set_memory_growth(gpus[number], True)
