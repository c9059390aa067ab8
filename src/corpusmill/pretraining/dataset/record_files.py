"""Anyone's TFRecord files, as the reader needs them: found, checked, counted and opened at any record."""

import os
import re
import struct
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf.message import DecodeError

HEADER_BYTES, FOOTER_BYTES = 12, 4
# Enough for the first record, up to a length of some 50,000 tokens.
HEAD_BYTES = 1 << 19
READ_BYTES = 1 << 18
PROBES = 32
# A plain file begins with a small 64-bit length, so its fourth byte and the next four are zero.
COMPRESSIONS = {"GZIP": rb"\x1f\x8b\x08", "ZLIB": rb"(?s)\x78[\x01\x5e\x9c\xda].(?!\0{5})"}
LENGTH_ARGUMENTS = {"input_ids": "max_seq_length", "masked_lm_positions": "max_predictions_per_seq"}


def expand(filenames: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> list[str]:
    """Sorted, since ranks must agree on the order and a folder's listing has none."""
    found: set[str] = set()
    for name in map(os.fsdecode, [filenames] if isinstance(filenames, str | os.PathLike) else filenames):
        if tf.io.gfile.isdir(name):
            raise ValueError(f"{name} is a folder. Name its files, as in {name}/*.tfrecord.")
        try:
            matches = [name] if tf.io.gfile.exists(name) else tf.io.gfile.glob(name)
        except tf.errors.NotFoundError:
            matches = []
        if not matches:
            raise FileNotFoundError(f"No file matches {name}. Check `filenames`.")
        found.update(map(os.path.normpath, matches) if "://" not in name else matches)
    return sorted(found)


@dataclass(frozen=True)
class RecordFile:
    name: str
    compression: str
    header: bytes
    """Of the first record: its length, and the length's checksum."""

    @cached_property
    def stride(self) -> int | None:
        """The bytes that each record takes, if the file is plain and they all take the same, as ours do."""
        stride: int = HEADER_BYTES + struct.unpack_from("<Q", self.header)[0] + FOOTER_BYTES
        count, left = divmod(tf.io.gfile.stat(self.name).length, stride)
        if self.compression or left:
            return None
        with _open(self.name) as file:
            for number in sorted({(count - 1) * probe // PROBES for probe in range(PROBES + 1)}):
                file.seek(number * stride)
                if file.read(HEADER_BYTES) != self.header:
                    return None
        return stride

    @cached_property
    def count(self) -> int:
        if self.stride:
            return int(tf.io.gfile.stat(self.name).length // self.stride)
        return sum(len(batch) for batch in self.read_from(0).batch(4096))

    def read_from(self, first: int) -> Any:
        """The serialised records from number `first` on. TensorFlow verifies their checksums."""
        # TensorFlow can seek from 2.14 on, and only its raw operation offers that.
        if first and self.stride and hasattr(tf.raw_ops, "TFRecordDatasetV2"):
            records = tf.raw_ops.TFRecordDatasetV2(
                filenames=self.name,
                compression_type="",
                buffer_size=READ_BYTES,
                byte_offsets=first * self.stride,
            )
            return tf.data.experimental.from_variant(records, tf.TensorSpec([], tf.string))
        return tf.data.TFRecordDataset(self.name, self.compression, READ_BYTES).skip(first)


def inspect(name: str, features: Mapping[str, Any]) -> RecordFile | None:
    """None if the file has no records. Its first record must have `features`."""
    with _open(name) as file:
        head = file.read(HEAD_BYTES)
    compression = next((kind for kind, magic in COMPRESSIONS.items() if re.match(magic, head)), "")
    try:
        if compression:
            head = zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(head, HEAD_BYTES)
        if not head:
            return None
        (length,) = struct.unpack_from("<Q", head)
        (record,) = struct.unpack_from(f"{length}s", head, HEADER_BYTES)
        found = tf.train.Example.FromString(record).features.feature
    except (zlib.error, struct.error, DecodeError):
        raise ValueError(f"{name} is no TFRecord file of pretraining examples, or is damaged.") from None

    for key, feature in features.items():
        if key not in found:
            others = ", ".join(sorted(found))
            raise ValueError(f"The records of {name} lack `{key}`, and have {others}. Check `model_type`.")
        size = len((found[key].float_list if feature.dtype.is_floating else found[key].int64_list).value)
        if size != feature.shape[0]:
            advice = f" Set `{LENGTH_ARGUMENTS[key]}` to {size}." if key in LENGTH_ARGUMENTS and size else ""
            raise ValueError(
                f"In {name}, `{key}` has {size} {feature.dtype.name} values, not {feature.shape[0]}.{advice}"
            )
    return RecordFile(name, compression, head[:HEADER_BYTES])


def _open(name: str) -> Any:
    """TensorFlow's own files reach gs:// and the like, but fill a large buffer at every seek."""
    return tf.io.gfile.GFile(name, "rb") if "://" in name else Path(name).open("rb")
