"""Compressed files, recognised by their bytes."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError

# Unlike the zstandard package's stream reader, this one raises on a file that is cut short.
if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 1 << 20
CODECS: dict[str, tuple[bytes, Callable[[Path], Any]]] = {
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", zstd.open),
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}
ARCHIVE = re.compile(rb"PK\x03\x04|.{257}ustar(\x00|  \x00)", re.DOTALL)


def read_blocks(path: Path) -> Iterator[bytes]:
    """The file's content, decompressed if need be."""
    with path.open("rb") as file:
        head = file.read(16)
    codec = next((name for name, (magic, _) in CODECS.items() if re.match(magic, head)), None)
    try:
        with CODECS[codec][1](path) if codec else path.open("rb") as file:
            block = file.read(BLOCK_BYTES)
            if ARCHIVE.match(block):
                raise UserError(f"{path} is a zip or tar archive. Unpack it, and name the files inside.")
            while block:
                yield block
                block = file.read(BLOCK_BYTES)
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if codec is None:
            raise UserError(f"{path} cannot be read: {error}.") from error
        fault = "truncated: it ends in mid-stream" if isinstance(error, EOFError) else f"damaged ({error})"
        raise UserError(f"{path}: this {codec} file is {fault}. Fetch or compress it again.") from error


def open_zst(path: Path) -> zstd.ZstdFile:
    """Open one of our own compressed files."""
    return zstd.ZstdFile(path)


def create_zst(path: Path) -> zstd.ZstdFile:
    return zstd.ZstdFile(path, "wb", options={zstd.CompressionParameter.checksum_flag: 1})
