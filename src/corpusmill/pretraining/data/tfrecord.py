"""Writing `tf.train.Example` records without TensorFlow, many at a time.

A protocol buffer's integer may take more bytes than it needs. Here each takes as many as its feature's
largest, so all records of a model have one size and one frame, and a batch of them is a matrix to fill in.
"""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import google_crc32c
import numpy as np
from numpy.typing import NDArray

from corpusmill.corpora.formats.tfrecord import FOOTER, HEADER, masked

if TYPE_CHECKING:
    from corpusmill.pretraining.data.settings import Layout

Features = Mapping[str, NDArray[Any]]
"""By name, a row of values for each record."""
FLOAT_LIST, INT64_LIST = 2, 3


class Feature(NamedTuple):
    length: int
    largest: int
    is_float: bool = False

    @property
    def width(self) -> int:
        """The bytes of one value."""
        return 4 if self.is_float else len(_varint(self.largest))


def record_layout(layout: Layout, vocab_size: int) -> dict[str, Feature]:
    length, most = layout.max_seq_length, layout.max_predictions_per_seq
    ids, flags = Feature(length, vocab_size - 1), Feature(length, 1)
    if layout.model_type == "electra":
        return {"input_ids": ids, "token_type_ids": flags, "attention_mask": flags}
    return {
        "input_ids": ids,
        "input_mask": flags,
        "segment_ids": flags,
        "masked_lm_positions": Feature(most, length - 1),
        "masked_lm_ids": Feature(most, vocab_size - 1),
        "masked_lm_weights": Feature(most, 1, is_float=True),
        "next_sentence_labels": Feature(1, 1),
    }


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _field(number: int, payload: bytes) -> bytes:
    """A length-delimited protocol buffer field."""
    return bytes([number << 3 | 2]) + _varint(len(payload)) + payload


class RecordEncoder:
    def __init__(self, layout: Mapping[str, Feature]) -> None:
        self._layout = layout
        entries, ends = b"", {}
        for name, feature in layout.items():
            values = _field(1, bytes(feature.length * feature.width))
            listed = _field(FLOAT_LIST if feature.is_float else INT64_LIST, values)
            entries += _field(1, _field(1, name.encode()) + _field(2, listed))
            ends[name] = len(entries)
        example = _field(1, entries)
        header = HEADER.pack(len(example), masked(google_crc32c.value(struct.pack("<Q", len(example)))))
        self._frame = np.frombuffer(header + example + bytes(FOOTER.size), np.uint8)
        shift = HEADER.size + len(example) - len(entries)
        self._ends = {name: shift + end for name, end in ends.items()}
        self.type = np.dtype((np.void, len(self._frame)))
        """Of one whole record, with its length and checksums."""

    def encode(self, features: Features) -> NDArray[np.void]:
        records = np.tile(self._frame, (len(features["input_ids"]), 1))
        for name, feature in self._layout.items():
            end, width, values = self._ends[name], feature.width, features[name]
            slot = records[:, end - feature.length * width : end]
            if feature.is_float:
                slot[:] = values.astype("<f4").view(np.uint8)
                continue
            for place in range(width - 1):
                slot[:, place::width] = values.astype(np.uint8) | 0x80
                values = values >> 7
            slot[:, width - 1 :: width] = values
        examples = records[:, HEADER.size : -FOOTER.size]
        sums = map(google_crc32c.value, examples.view((np.void, examples.shape[1]))[:, 0].tolist())
        footers = masked(np.fromiter(sums, np.uint64, len(records))).astype("<u4")
        records[:, -FOOTER.size :] = footers[:, None].view(np.uint8)
        return records.view(self.type)[:, 0]
