"""Large zstd files of our own: compressed beside the work that fills them, and readable in parts.

The parts are frames, listed at the file's end in zstd's seekable format, which every decompressor skips.
A writer's `threads` change no byte. They also serve the files that are read to make its content.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import zstandard

from corpusmill.core.io.threads import codecs_beside, write_behind

FRAME_BYTES = 4 << 20
# Compressing is most of the time that reading a corpus takes, so zstd's fastest usual level is used.
LEVEL = 1
# With so small a table zstd finds few repeats. Text then takes a third more room, and a third less time.
QUICK = zstandard.ZstdCompressionParameters.from_level(LEVEL, hash_log=6, write_checksum=True)
HEADER, ENTRY, FOOTER = struct.Struct("<II"), struct.Struct("<II"), struct.Struct("<IBI")
SKIPPABLE, SEEKABLE = 0x184D2A5E, 0x8F92EAB1


class Part(NamedTuple):
    """Whole frames of a file, from one byte up to another."""

    path: Path
    start: int
    end: int


def write_stream(path: Path, blocks: Iterable[bytes], threads: int = 1) -> None:
    """As one frame."""
    compressor = zstandard.ZstdCompressor(LEVEL, write_checksum=True)
    # With room for all of a block's output, the compressor waits less often for the interpreter's lock.
    with compressor.stream_writer(path.open("wb"), write_size=FRAME_BYTES) as file, codecs_beside(threads):
        write_behind(file.write, _gathered([block] for block in blocks))


def write_frames(path: Path, groups: Iterable[Sequence[bytes]], threads: int = 1) -> None:
    """No group is parted between frames."""
    compressor, entries = zstandard.ZstdCompressor(compression_params=QUICK), list[bytes]()
    with path.open("wb") as file, codecs_beside(threads):

        def write(content: bytes) -> None:
            entries.append(ENTRY.pack(file.write(compressor.compress(content)), len(content)))

        write_behind(write, _gathered(groups))
        if not entries:
            write(b"")
        file.write(_table(entries))


def join_frames(path: Path, sources: Iterable[Path]) -> None:
    """One file from several that `write_frames` wrote. Nothing is compressed again."""
    entries = []
    with path.open("wb") as file:
        for source in sources:
            with source.open("rb") as frames:
                for _, start, end in _frames_of(source):
                    frame = frames.read(end - start)
                    entries.append(ENTRY.pack(file.write(frame), zstandard.frame_content_size(frame)))
        file.write(_table(entries))


def _table(entries: Sequence[bytes]) -> bytes:
    table = b"".join([*entries, FOOTER.pack(len(entries), 0, SEEKABLE)])
    return HEADER.pack(SKIPPABLE, len(table)) + table if len(entries) > 1 else b""


def parts_of(paths: Sequence[Path], shard: int, shards: int) -> list[Part]:
    """A shard's frames of files that follow one another. The shards have about equal bytes, in order."""
    frames = [frame for path in paths for frame in _frames_of(path)]
    *offsets, total = accumulate((frame.end - frame.start for frame in frames), initial=0)
    parts: list[Part] = []
    for frame, offset in zip(frames, offsets, strict=True):
        if offset * shards // total == shard:
            parts.append(frame._replace(start=parts.pop().start) if parts and frame.start else frame)
    return parts


def _frames_of(path: Path) -> list[Part]:
    """A file without a table is one part."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(size - FOOTER.size)
        count, flags, magic = FOOTER.unpack(file.read())
        if (flags, magic) != (0, SEEKABLE):
            return [Part(path, 0, size)]
        file.seek(size - FOOTER.size - count * ENTRY.size)
        sizes = [stored for stored, _ in ENTRY.iter_unpack(file.read(count * ENTRY.size))]
    return [Part(path, end - own, end) for own, end in zip(sizes, accumulate(sizes), strict=True)]


def _gathered(groups: Iterable[Sequence[bytes]]) -> Iterator[bytes]:
    held, size = list[bytes](), 0
    for group in groups:
        held += group
        size += sum(map(len, group))
        if size >= FRAME_BYTES:
            yield b"".join(held)
            held, size = [], 0
    if size:
        yield b"".join(held)
