"""TFRecord files as one endless stream, whose order is a function of the seed, and which opens anywhere.

Each epoch deals the files into groups. A group's files take turns to give a record, and each window of
`buffer_size` records is shuffled. So a place in the stream follows from the files' record counts alone.
Every rank reads the whole stream, and parses only its own share of each batch.
"""

import numbers
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from corpusmill.pretraining.dataset.ranks import Ranks
from corpusmill.pretraining.dataset.record_files import READ_BYTES, inspect

BUFFER_SIZE = 1000
FILES_AT_ONCE = 16
FOREVER = 1 << 62
# Python converts none of these functions: they have no branches, and AutoGraph is slow to start.
_traced = tf.autograph.experimental.do_not_convert


def check_at_least(least: int, **arguments: Any) -> None:
    for name, value in arguments.items():
        if not isinstance(value, numbers.Integral) or int(value) < least:
            raise ValueError(f"`{name}` must be a whole number, at least {least}, and is {value!r}.")


def features_of(model_type: str, max_seq_length: int, max_predictions_per_seq: int | None) -> dict[str, Any]:
    check_at_least(1, max_seq_length=max_seq_length)
    tokens = tf.io.FixedLenFeature([max_seq_length], tf.int64)
    if str(model_type).lower() == "electra":
        return dict.fromkeys(("input_ids", "token_type_ids", "attention_mask"), tokens)
    if str(model_type).lower() not in ("bert", "albert"):
        raise ValueError(f"`model_type` must be bert, albert or electra, and is {model_type!r}.")
    check_at_least(1, max_predictions_per_seq=max_predictions_per_seq)
    return dict.fromkeys(("input_ids", "input_mask", "segment_ids"), tokens) | {
        "masked_lm_positions": tf.io.FixedLenFeature([max_predictions_per_seq], tf.int64),
        "masked_lm_ids": tf.io.FixedLenFeature([max_predictions_per_seq], tf.int64),
        "masked_lm_weights": tf.io.FixedLenFeature([max_predictions_per_seq], tf.float32),
        "next_sentence_labels": tf.io.FixedLenFeature([1], tf.int64),
    }


class Records:
    def __init__(
        self, names: Sequence[str], features: Mapping[str, Any], seed: int = 0, buffer_size: int = BUFFER_SIZE
    ) -> None:
        self._files = [file for name in names if (file := inspect(name, features))]
        if not self._files:
            raise ValueError(f"There are no records in the {len(names)} files given. Check `filenames`.")
        self._features, self._seed, self._window = features, int(seed), int(buffer_size)
        self._groups = -(-len(self._files) // FILES_AT_ONCE)

    def batches(self, size: int, ranks: Ranks, step: int = 0) -> Any:
        """This rank's share of each batch of `size` records, from batch number `step` on."""
        whole = self._stream(int(step) * int(size)).batch(size, drop_remainder=True)
        return whole.map(_traced(lambda batch: self._parse(batch[ranks.share(size)]))).prefetch(2)

    def once(self, size: int, ranks: Ranks) -> Any:
        """This rank's share of the batches of one pass in the files' own order, each with its number."""
        files = self._open(tf.range(len(self._files)), at_once=1)
        numbered = _numbered(files.batch(size), 0).shard(ranks.size, ranks.rank)
        return numbered.map(_traced(lambda number, batch: (number, self._parse(batch))))

    def _parse(self, batch: Any) -> Any:
        return tf.io.parse_example(batch, self._features)

    def _stream(self, place: int) -> Any:
        def groups_from(first: int) -> Any:
            whole = _traced(lambda group: self._shuffled(self._open(self._members(group)), group, 0))
            return tf.data.Dataset.range(first, FOREVER).flat_map(whole)

        if not place:
            return groups_from(0)
        with tf.init_scope():
            epoch, place = divmod(place, sum(file.count for file in self._files))
            for group in range(epoch * self._groups, (epoch + 1) * self._groups):
                files = [self._files[index] for index in self._members(tf.constant(group, tf.int64))]
                if place < (held := sum(file.count for file in files)):
                    break
                place -= held

        def given_in(turns: int) -> int:
            return sum(min(turns, file.count) for file in files)

        window, within = divmod(place, self._window)
        turns = bisect_right(range(place + 1), place - within, key=given_in) - 1
        opened = [file.read_from(turns) for file in files if file.count > turns]
        rest = tf.data.Dataset.from_tensor_slices(opened).interleave(_traced(lambda file: file), len(opened))
        rest = self._shuffled(rest.skip(place - within - given_in(turns)), group, window)
        return rest.skip(within).concatenate(groups_from(group + 1))

    def _members(self, group: Any) -> Any:
        """The files of a group. Groups are numbered on from one epoch to the next."""
        order = self._permutation(len(self._files), group // self._groups, -1)
        return order[group % self._groups :: self._groups]

    def _open(self, members: Any, at_once: int = FILES_AT_ONCE) -> Any:
        names = tf.gather([file.name for file in self._files], members)
        compressions = tf.gather([file.compression for file in self._files], members)
        read = _traced(lambda name, compression: tf.data.TFRecordDataset(name, compression, READ_BYTES))
        return tf.data.Dataset.from_tensor_slices((names, compressions)).interleave(read, at_once)

    def _shuffled(self, records: Any, group: Any, first_window: int) -> Any:
        def shuffle(number: Any, window: Any) -> Any:
            return tf.gather(window, self._permutation(tf.size(window), group, number))

        return _numbered(records.batch(self._window), first_window).map(_traced(shuffle)).unbatch()

    def _permutation(self, size: Any, outer: Any, inner: Any) -> Any:
        seed = tf.stack([tf.constant(self._seed % 2**63, tf.int64), tf.cast(outer, tf.int64)])
        seed = tf.random.experimental.stateless_fold_in(seed, tf.cast(inner, tf.int64), "philox")
        return tf.argsort(tf.random.stateless_uniform([size], seed, dtype=tf.float64, alg="philox"))


def _numbered(dataset: Any, first: int) -> Any:
    """`Dataset.enumerate` would rewrite the graph, and log a line, at every group."""
    return tf.data.Dataset.zip((tf.data.Dataset.range(first, FOREVER), dataset))
