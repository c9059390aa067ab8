"""Pretraining: documents to BERT, ALBERT and ELECTRA in TensorFlow.

`get_dataset_from_tfrecords` is public. It and the modules behind it may import only TensorFlow and numpy,
and this file not even those.
"""

from collections.abc import Iterable
from os import PathLike
from typing import Any

__all__ = ["get_dataset_from_tfrecords"]


def get_dataset_from_tfrecords(
    *,
    model_type: str,
    filenames: str | PathLike[str] | Iterable[str | PathLike[str]],
    per_gpu_batch_size: int,
    max_seq_length: int,
    max_predictions_per_seq: int | None = None,
    buffer_size: int = 1000,
    shard: bool = True,
    seed: int = 0,
    start_step: int = 0,
) -> Any:
    """An endless, shuffled, interleaved `tf.data.Dataset` of full batches, each a dict of tensors.

    Every record comes once an epoch, to one rank, however few the files. The order depends only on the files,
    `buffer_size` and `seed`, so the ranks' batches, joined, are those of one rank with a larger batch.

    Args:
        model_type: `bert`, `albert` or `electra`, which decides the features.
        filenames: Names or glob patterns of TFRecord files: plain, gzip or zlib. Their order does not matter.
        per_gpu_batch_size: The records in each of this rank's batches.
        max_seq_length: The length that the records were written with.
        max_predictions_per_seq: Likewise. ELECTRA's records are unmasked, and need none.
        buffer_size: How many records are shuffled together.
        shard: Whether to split the records among Horovod's ranks. Without Horovod there is one rank.
        seed: It must be the same on every rank.
        start_step: The batches that this rank has already had. The dataset goes on from exactly there.

    Raises:
        FileNotFoundError: A name matches no file.
        ValueError: An argument is wrong, or does not fit a file's first record.
    """
    from corpusmill.pretraining.dataset import reader
    from corpusmill.pretraining.dataset.ranks import Ranks
    from corpusmill.pretraining.dataset.record_files import expand

    reader.check_at_least(1, per_gpu_batch_size=per_gpu_batch_size, buffer_size=buffer_size)
    reader.check_at_least(0, start_step=start_step, seed=seed)
    features = reader.features_of(model_type, max_seq_length, max_predictions_per_seq)
    ranks = Ranks.of_process() if shard else Ranks()
    records = reader.Records(expand(filenames), features, seed, buffer_size)
    return records.batches(per_gpu_batch_size * ranks.size, ranks, start_step)
