"""Decoding audio, and telling when it is not whole."""

import io
import re
import stat
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from corpusmill.corpora.audio import mp3

# libsndfile reads most kinds of file that were cut short without an error, and at best logs it.
SHORT_DATA = re.compile(
    r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.MULTILINE
)
# A program that wrote to a pipe could not go back to fill in the size, and left one about this large.
UNKNOWN_SIZE = 0x7F000000
SPHERE_SAMPLES = re.compile(rb"\nsample_count -i (\d+)")
LONGEST_OGG_PAGE = 65307


class BadAudio(Exception):
    """Its one argument is the reason for the ledger."""


def seconds(samples: int, rate: int) -> float:
    """Exact enough to give the number of samples back."""
    return round(samples / rate, 6)


def read_audio(
    path: Path, segment: tuple[float, float | None] | None, channel: int | None = None
) -> tuple[NDArray[np.float32], int]:
    """Mono samples and their rate. A segment is an offset and a duration, in seconds."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        raise BadAudio("audio_missing") from None
    if not stat.S_ISREG(status.st_mode):
        raise BadAudio("audio_missing")
    if status.st_size == 0:
        raise BadAudio("audio_empty")
    try:
        file, length, slack = _open(path, (status.st_size, status.st_mtime_ns))
        with file:
            rate = file.samplerate
            offset, duration = segment or (0, None)
            start = round(min(offset * rate, length))
            wanted = length - start if duration is None else round(min(duration * rate, length - start))
            if wanted <= 0:
                raise BadAudio("audio_empty")
            if start:
                file.seek(start)
            samples = file.read(wanted, dtype="float32", always_2d=True)
            may_be_infinite = not file.subtype.startswith("PCM")
    except (soundfile.SoundFileError, OSError, TypeError, ValueError, MemoryError) as error:
        raise BadAudio("audio_unreadable") from error
    if len(samples) < max(1, wanted - slack):
        raise BadAudio("audio_truncated")
    if may_be_infinite and not np.isfinite(samples).all():
        raise BadAudio("audio_unreadable")
    return _mono(samples, channel), rate


def _mono(samples: NDArray[np.float32], channel: int | None) -> NDArray[np.float32]:
    channels = samples.shape[1]
    if channel is not None and channel >= channels:
        raise BadAudio("invalid_segment")
    if channel is not None or channels == 1:
        return np.ascontiguousarray(samples[:, channel or 0])
    mixed: NDArray[np.float32] = sum(samples.T[1:], samples[:, 0]) / np.float32(channels)
    return mixed


def _open(path: Path, stamp: tuple[int, int]) -> tuple[soundfile.SoundFile, int, int]:
    """The file, its length, and by how many samples the decoder may rightly fall short of that."""
    file = soundfile.SoundFile(path)
    stream = _scan_mp3(path, stamp) if file.format == "MP3" else None
    if stream.is_cut if stream else _is_cut(path, file):
        file.close()
        raise BadAudio("audio_truncated")
    if not stream:
        return file, file.frames, file.frames // 10 if file.format == "MP3" else 0
    if stream.samples > file.frames + (mp3.SLACK if stream.states_length else 0):
        file.close()
        file = soundfile.SoundFile(io.BytesIO(mp3.with_length(path.read_bytes(), stream)))
    elif not stream.states_length:
        return file, file.frames, file.frames - stream.samples + mp3.SLACK
    return file, file.frames, mp3.SLACK


@lru_cache(maxsize=4096)
def _scan_mp3(path: Path, stamp: tuple[int, int]) -> mp3.Stream | None:
    """Once for all of a recording's segments."""
    return mp3.scan(path.read_bytes())


def _is_cut(path: Path, file: soundfile.SoundFile) -> bool:
    if file.format == "OGG":
        return not _ends_ogg_stream(path)
    if file.format == "NIST":
        with path.open("rb") as raw:
            stated = SPHERE_SAMPLES.search(raw.read(1024))
        # Some writers count the samples of all channels together.
        return bool(stated and file.frames < int(stated[1]) != file.frames * file.channels)
    sizes = SHORT_DATA.search(file.extra_info)
    return bool(sizes and int(sizes[2]) < int(sizes[1]) < UNKNOWN_SIZE)


def _ends_ogg_stream(path: Path) -> bool:
    """Whether the last page is whole, and flagged as the last."""
    with path.open("rb") as raw:
        raw.seek(max(0, path.stat().st_size - LONGEST_OGG_PAGE))
        tail = raw.read()
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) > 26 and bool(page[5] & 4) and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
