"""`tfrecord`: `tf.train.Example` records, read without TensorFlow. A record's data is its features."""

import struct
from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import google_crc32c

from corpusmill.core.errors import UserError
from corpusmill.core.io.compression import read_blocks
from corpusmill.corpora.records import Record

HEADER, FOOTER = struct.Struct("<QI"), struct.Struct("<I")
"""A record's length with its checksum, and the checksum of its content."""
MAX_RECORD_BYTES = 16_000_000
AGAIN = "Fetch or write the file again."


def masked(crc: Any) -> Any:
    """TFRecord's form of a CRC-32C, or of an array of them."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def read(path: Path, encoding: str) -> Iterator[Record]:
    """Any damage refuses the file: past a bad length, nothing says where the next record begins."""
    stream, offset = _Stream(path), 0
    for number in count(1):
        source = f"{path}, record {number} at offset {offset}"
        if not (header := stream.take(HEADER.size, source)):
            break
        length = _length(header, source, is_first=number == 1)
        body = stream.take(length + FOOTER.size, source)
        if len(body) < length + FOOTER.size:
            raise UserError(f"{source}: the file is cut short inside this record. {AGAIN}")
        example = body[:length]
        if FOOTER.unpack_from(body, length)[0] != masked(google_crc32c.value(example)):
            raise UserError(f"{source}: this record is corrupt: its checksum does not match. {AGAIN}")
        yield Record(source, _features(example, source))
        offset += HEADER.size + len(body)
    if not offset:
        raise UserError(f"{path} is empty. Check that it was saved or fetched whole.")


def _length(header: bytes, source: str, is_first: bool) -> int:
    if len(header) < HEADER.size:
        raise UserError(f"{source}: the file is cut short inside this record. {AGAIN}")
    length, checksum = HEADER.unpack(header)
    if checksum != masked(google_crc32c.value(header[:8])):
        other = (
            " If it is no TFRecord file, check `format`; ZLIB compression is not read." if is_first else ""
        )
        raise UserError(
            f"{source}: this record's length is corrupt: its checksum does not match. {AGAIN}{other}"
        )
    if length > MAX_RECORD_BYTES:
        raise UserError(
            f"{source}: this record is over the limit of {MAX_RECORD_BYTES:,} bytes. Check the file."
        )
    return int(length)


def _features(example: bytes, source: str) -> dict[str, list[Any]]:
    message, decode_error = _example_type()
    try:
        features = message.FromString(example).features.feature
    except decode_error:
        features = {}
    if not features:
        raise UserError(f"{source}: this record is no tf.train.Example with features. Check the file.")
    found = {}
    for name in sorted(features):
        kind = features[name].WhichOneof("kind")
        values = getattr(features[name], kind).value[:] if kind else []
        if kind == "bytes_list":
            values = [value.decode(errors="backslashreplace") for value in values]
        found[name] = values
    return found


@cache
def _example_type() -> tuple[Any, type[Exception]]:
    """The schema of tensorflow/core/example, and the error for bytes that do not follow it."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory

    field = descriptor_pb2.FieldDescriptorProto
    schema = descriptor_pb2.FileDescriptorProto(name="example.proto", syntax="proto3")
    feature = schema.message_type.add(name="Feature", oneof_decl=[{"name": "kind"}])
    for number, kind in enumerate(("bytes", "float", "int64"), 1):
        values = field(name="value", number=1, label="LABEL_REPEATED", type=f"TYPE_{kind.upper()}")
        schema.message_type.add(name=f"{kind}s", field=[values])
        feature.field.add(name=f"{kind}_list", number=number, type_name=f"{kind}s", oneof_index=0)
    pair = [
        field(name="key", number=1, type="TYPE_STRING"),
        field(name="value", number=2, type_name="Feature"),
    ]
    schema.message_type.add(
        name="Features",
        nested_type=[{"name": "FeatureEntry", "field": pair, "options": {"map_entry": True}}],
        field=[field(name="feature", number=1, label="LABEL_REPEATED", type_name="FeatureEntry")],
    )
    schema.message_type.add(name="Example", field=[field(name="features", number=1, type_name="Features")])
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Example")), message.DecodeError


class _Stream:
    def __init__(self, path: Path) -> None:
        self._blocks, self._held, self._at = read_blocks(path), b"", 0

    def take(self, size: int, source: str) -> bytes:
        """Fewer than `size` bytes only at the end."""
        try:
            while len(self._held) - self._at < size and (block := next(self._blocks, None)) is not None:
                self._held, self._at = self._held[self._at :] + block, 0
        except UserError as error:
            raise UserError(f"{error} The fault is at or after {source}.") from error
        self._at += size
        return self._held[self._at - size : self._at]
