"""Writing `tf.train.Example` records, without TensorFlow."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import google_crc32c


@cache
def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _field(number: int, payload: bytes) -> bytes:
    """A length-delimited protocol buffer field."""
    return bytes([number << 3 | 2]) + _varint(len(payload)) + payload


def encode_example(features: Mapping[str, Sequence[Any]]) -> bytes:
    """Each feature is a list of floats or of non-negative integers."""
    entries = []
    for name, values in features.items():
        if isinstance(values[0], float):
            feature = _field(2, _field(1, struct.pack(f"<{len(values)}f", *values)))
        else:
            feature = _field(3, _field(1, b"".join(map(_varint, values))))
        entries.append(_field(1, _field(1, name.encode()) + _field(2, feature)))
    return _field(1, b"".join(entries))


def _checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def write_tfrecord(path: Path, examples: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        for example in examples:
            length = struct.pack("<Q", len(example))
            file.write(length + _checksum(length) + example + _checksum(example))
