"""Compressed files, recognised by their bytes."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import Any, BinaryIO

from corpusmill.core.errors import UserError

# Unlike the zstandard package's stream reader, this one raises on a file that is cut short.
if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 1 << 20
ARCHIVE = re.compile(rb"(?s)PK\x03\x04|.{257}ustar(\x00|  \x00)")
# What people take for a corpus's own file, by its first bytes.
MISTAKEN = {
    rb"(?s)PK\x03\x04.{0,4000}\[Content_Types\]": "a spreadsheet or an Office document. Export it as text",
    ARCHIVE.pattern: "a zip or tar archive. Unpack it, and name the files inside",
    rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|\x04\x22\x4d\x18": "packed with 7-Zip, RAR or LZ4. Unpack it",
    rb"PAR1\x15|ARROW1\x00": "a Parquet or Arrow table. Export it as JSON Lines or TSV",
    rb"version https://git-lfs\S+\r?\noid ": "only a Git LFS pointer. Run `git lfs pull`",
}
# Without it, what `zstd --long` wrote would pass for damaged.
ANY_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


def _plain(file: BinaryIO | BufferedIOBase) -> Iterator[bytes]:
    return iter(partial(file.read, BLOCK_BYTES), b"")


def _streams(new_decompressor: Callable[[], Any], file: BinaryIO) -> Iterator[bytes]:
    """`bz2.open` and `lzma.open` take a damaged later stream for trailing rubbish, and end silently."""
    pending = b""
    while pending or (pending := file.read(BLOCK_BYTES)):
        if not (pending := pending.lstrip(b"\0")):  # Padding between streams.
            continue
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not (pending := pending or file.read(BLOCK_BYTES)):
                raise EOFError
            yield decompressor.decompress(pending, BLOCK_BYTES)
            pending = b""
        pending = decompressor.unused_data


CODECS: dict[str, tuple[bytes, Callable[[BinaryIO], Iterator[bytes]]]] = {
    "zstd": (
        rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
        lambda file: _plain(zstd.ZstdFile(file, options=ANY_WINDOW)),
    ),
    "gzip": (rb"\x1f\x8b", lambda file: _plain(gzip.GzipFile(fileobj=file))),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", partial(_streams, bz2.BZ2Decompressor)),
    "xz": (rb"\xfd7zXZ\x00", partial(_streams, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ))),
}


def read_blocks(path: Path, may_be_archive: bool = False) -> Iterator[bytes]:
    """The file's content, decompressed if need be. The first block is long enough to tell what it holds."""
    codec = None
    try:
        with path.open("rb") as file:
            magic = file.peek(16)
            codec = next((name for name, (pattern, _) in CODECS.items() if re.match(pattern, magic)), None)
            blocks = CODECS[codec][1](file) if codec else _plain(file)
            head = bytearray()
            while len(head) < BLOCK_BYTES and (block := next(blocks, None)) is not None:
                head += block
            what = next((what for pattern, what in MISTAKEN.items() if re.match(pattern, head)), None)
            if what and not may_be_archive:
                raise UserError(f"{path} is {what}.")
            yield bytes(head)
            yield from blocks
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if codec is None:
            raise UserError(f"{path} cannot be read: {error}.") from error
        fault = "truncated: it ends in mid-stream" if isinstance(error, EOFError) else f"damaged ({error})"
        raise UserError(f"{path}: this {codec} file is {fault}. Fetch or compress it again.") from error


def open_zst(path: Path) -> zstd.ZstdFile:
    """Open one of our own compressed files."""
    return zstd.ZstdFile(path)


def create_zst(path: Path, level: int = 3) -> zstd.ZstdFile:
    parameter = zstd.CompressionParameter
    file = zstd.ZstdFile(path, "wb", options={parameter.checksum_flag: 1, parameter.compression_level: level})
    file.write(b"")  # Or a file without content would have no frame, and pass for one that was cut short.
    return file
