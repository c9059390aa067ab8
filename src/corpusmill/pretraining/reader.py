"""TFRecord files read by record number, so that any step's batch can be had without replaying the others."""

import mmap
import struct
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import tensorflow as tf

from corpusmill.pretraining.data_settings import Layout

HEADER_BYTES, FOOTER_BYTES = 12, 4


class Records:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = [_map(path) for path in paths if path.stat().st_size]
        self._offsets = [_offsets(file) for file in self._files]
        self._firsts = [0, *accumulate(len(offsets) - 1 for offsets in self._offsets)]

    def __len__(self) -> int:
        return self._firsts[-1]

    def batch(self, numbers: Iterable[int]) -> Any:
        """The serialised records, as a tensor."""
        return tf.constant([self._record(number) for number in numbers])

    def _record(self, number: int) -> bytes:
        file = bisect_right(self._firsts, number) - 1
        offsets, place = self._offsets[file], number - self._firsts[file]
        return self._files[file][offsets[place] + HEADER_BYTES : offsets[place + 1] - FOOTER_BYTES]


def parse(serialised: Any, layout: Layout) -> dict[str, Any]:
    tokens = tf.io.FixedLenFeature([layout.max_seq_length], tf.int64)
    predictions = tf.io.FixedLenFeature([layout.max_predictions_per_seq], tf.int64)
    features = {
        "input_ids": tokens,
        "input_mask": tokens,
        "segment_ids": tokens,
        "masked_lm_positions": predictions,
        "masked_lm_ids": predictions,
        "masked_lm_weights": tf.io.FixedLenFeature([layout.max_predictions_per_seq], tf.float32),
        "next_sentence_labels": tf.io.FixedLenFeature([1], tf.int64),
    }
    return dict(tf.io.parse_example(serialised, features))


def _map(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _offsets(file: mmap.mmap) -> "array[int]":
    offsets = array("q", [0])
    while (offset := offsets[-1]) < len(file):
        offsets.append(offset + HEADER_BYTES + struct.unpack_from("<Q", file, offset)[0] + FOOTER_BYTES)
    return offsets
