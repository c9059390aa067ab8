"""Decoding audio, and telling when it is not whole."""

import re
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

# libsndfile reads a WAV, AIFF or Ogg file that was cut short without an error, and only logs it.
SHORT_DATA = re.compile(r"^\s*(?:data|SSND)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
OGG_CUT = re.compile(r"lacks an end-of-stream bit|ended unexpectedly")
# A program that wrote to a pipe could not go back to fill in the size, and left one about this large.
UNKNOWN_SIZE = 0x7FFF0000


class BadAudio(Exception):
    """Its one argument is the reason for the ledger."""


def seconds(samples: int, rate: int) -> float:
    """Exact enough to give the number of samples back."""
    return round(samples / rate, 6)


def read_audio(path: Path, segment: tuple[float, float | None] | None) -> tuple[NDArray[np.float32], int]:
    """Mono samples and their rate. A segment is an offset and a duration, in seconds."""
    if not path.is_file():
        raise BadAudio("audio_missing")
    if path.stat().st_size == 0:
        raise BadAudio("audio_empty")
    try:
        with soundfile.SoundFile(path) as file:
            if _logged_as_cut(file.extra_info):
                raise BadAudio("audio_truncated")
            rate = file.samplerate
            offset, duration = segment or (0, None)
            start = min(round(offset * rate), file.frames)
            wanted = min(file.frames - start, file.frames if duration is None else round(duration * rate))
            if wanted <= 0:
                raise BadAudio("audio_empty")
            if start:
                file.seek(start)
            samples = file.read(wanted, dtype="float32", always_2d=True)
            # An MP3's length is only an estimate unless it has a Xing header.
            slack = 0.1 * wanted if file.format == "MP3" else 0
    except (soundfile.SoundFileError, TypeError, ValueError, MemoryError) as error:
        raise BadAudio("audio_unreadable") from error
    if len(samples) < wanted - slack:
        raise BadAudio("audio_truncated")
    if not np.isfinite(samples).all():
        raise BadAudio("audio_unreadable")
    return samples.mean(axis=1), rate


def _logged_as_cut(log: str) -> bool:
    sizes = SHORT_DATA.search(log)
    return bool(sizes and int(sizes[2]) < int(sizes[1]) < UNKNOWN_SIZE) or bool(OGG_CUT.search(log))
