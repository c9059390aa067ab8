"""Compressed files, recognised by their bytes."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase, BufferedReader, BufferedWriter, RawIOBase
from pathlib import Path
from typing import Any, BinaryIO

import zstandard

from corpusmill.core.errors import UserError

BLOCK_BYTES = 1 << 20
ARCHIVE = re.compile(rb"(?s)PK\x03\x04|.{257}ustar(\x00|  \x00)")
# What people take for a corpus's own file, by its first bytes.
MISTAKEN = {
    rb"(?s)PK\x03\x04.{0,4000}\[Content_Types\]": "a spreadsheet or an Office document. Try `format: xlsx`",
    ARCHIVE.pattern: "a zip or tar archive. Unpack it, and name the files inside",
    rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|\x04\x22\x4d\x18": "packed with 7-Zip, RAR or LZ4. Unpack it",
    rb"PAR1\x15|ARROW1\x00": "a Parquet or Arrow table. For Parquet, set `format: parquet`",
    rb"version https://git-lfs\S+\r?\noid ": "only a Git LFS pointer. Run `git lfs pull`",
}
# Without it, what `zstd --long` wrote would pass for damaged.
ANY_WINDOW = 1 << 31
# zstandard's decompressor puts no bound on what it returns, and this much can stand for 64 MB.
ZSTD_BITE = 2048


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


def _frames(file: BinaryIO) -> Iterator[bytes]:
    """zstandard's own `stream_reader` takes a file that is cut short for whole."""
    zstd, frame, block = zstandard.ZstdDecompressor(max_window_size=ANY_WINDOW), None, bytearray()
    pending = file.read(ZSTD_BITE)
    while pending:
        frame = frame if frame and not frame.eof else zstd.decompressobj()
        block += frame.decompress(pending)
        pending = frame.unused_data or file.read(ZSTD_BITE)
        if len(block) >= BLOCK_BYTES or not pending:
            whole, block = memoryview(block), bytearray()
            yield from (bytes(whole[at : at + BLOCK_BYTES]) for at in range(0, len(whole), BLOCK_BYTES))
    if not (frame and frame.eof):
        raise EOFError


CODECS: dict[str, tuple[bytes, Callable[[BinaryIO], Iterator[bytes]]]] = {
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _frames),
    "gzip": (rb"\x1f\x8b", lambda file: _plain(gzip.GzipFile(fileobj=file))),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", partial(_streams, bz2.BZ2Decompressor)),
    "xz": (rb"\xfd7zXZ\x00", partial(_streams, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ))),
}


@contextmanager
def _named(path: Path, codec: str | None) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError) as error:
        if codec is None:
            raise UserError(f"{path} cannot be read: {error}.") from error
        fault = "truncated: it ends in mid-stream" if isinstance(error, EOFError) else f"damaged ({error})"
        raise UserError(f"{path}: this {codec} file is {fault}. Fetch or compress it again.") from error


def read_blocks(path: Path, may_be_archive: bool = False) -> Iterator[bytes]:
    """The file's content, decompressed if need be. The first block is long enough to tell what it holds."""
    with _named(path, None), path.open("rb") as file:
        magic = file.peek(16)
        codec = next((name for name, (pattern, _) in CODECS.items() if re.match(pattern, magic)), None)
        with _named(path, codec):
            blocks = CODECS[codec][1](file) if codec else _plain(file)
            head = bytearray()
            while len(head) < BLOCK_BYTES and (block := next(blocks, None)) is not None:
                head += block
            what = next((what for pattern, what in MISTAKEN.items() if re.match(pattern, head)), None)
            if what and not may_be_archive:
                raise UserError(f"{path} is {what}.")
            yield bytes(head)
            yield from blocks


class _Content(RawIOBase):
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self._blocks, self._rest = _frames(file), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _named(self._path, "zstd"):
            self._rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def close(self) -> None:
        self._file.close()
        super().close()


def open_zst(path: Path) -> BufferedReader:
    """Open one of our own compressed files."""
    return BufferedReader(_Content(path, path.open("rb")), BLOCK_BYTES)


def create_zst(path: Path, level: int = 3) -> BufferedWriter:
    writer: Any = zstandard.ZstdCompressor(level, write_checksum=True).stream_writer(path.open("wb"))
    return BufferedWriter(writer, BLOCK_BYTES)
