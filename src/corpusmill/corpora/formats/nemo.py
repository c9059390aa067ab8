"""`nemo`: JSON Lines with `audio_filepath` and `text`, and optionally `duration`, `offset` and `speaker`."""

import json
import math
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from corpusmill.core.digests import digest_file
from corpusmill.core.errors import UserError
from corpusmill.core.lines import is_garbled, read_lines
from corpusmill.corpora.paths import at_home, portable
from corpusmill.corpora.records import Drop, Record, one_line

# Manifests round their durations.
DURATION_TOLERANCE = 0.05


def audio_files(path: Path, encoding: str) -> Iterator[str]:
    """The audio that a manifest names, for the step's plan."""
    return (entry.data["audio_filepath"] for entry in _parse(path, encoding) if isinstance(entry, Record))


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    # Loading the workflow calls `audio_files`, and should not wait for libsndfile.
    from corpusmill.corpora.audio import BadAudio, read_audio

    digest = lru_cache(maxsize=64)(digest_file)
    for entry in _parse(path, encoding):
        if isinstance(entry, Drop):
            yield entry
            continue
        source, data, repairs = entry
        audio = Path(data["audio_filepath"])
        try:
            samples, rate = read_audio(audio, segment(data))
        except BadAudio as fault:
            yield Drop(source, str(fault), data)
            continue
        duration = round(len(samples) / rate, 6)
        if data["duration"] is not None and abs(data["duration"] - duration) > DURATION_TOLERANCE:
            if "offset" in data:  # The transcript is of a span that the file does not hold.
                yield Drop(source, "audio_truncated", data)
                continue
            repairs += ("wrong_duration",)
        yield Record(source, data | {"duration": duration, "audio_sha256": digest(audio)}, repairs)


def segment(data: dict[str, Any]) -> tuple[float, float | None] | None:
    """Only with an offset does the duration choose a part of the file."""
    return (data["offset"], data["duration"]) if "offset" in data else None


def recording(data: dict[str, Any]) -> str:
    """Names an utterance's audio by content and span."""
    return f"{data['audio_sha256']}:{data.get('offset', 0.0)}:{data['duration']}"


def _parse(path: Path, encoding: str) -> Iterator[Record | Drop]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        source = f"{path}:{number}"
        if number == 1 and line.strip().startswith("["):
            raise UserError(f"{source}: this is a JSON array, and `nemo` is one JSON object per line.")
        if is_garbled(line):
            yield Drop(source, "invalid_utf8", line)
        elif line.strip():
            yield _utterance(source, line, path.parent)


def _utterance(source: str, line: str, folder: Path) -> Record | Drop:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return Drop(source, "invalid_json", line)
    for key in ("audio_filepath", "text"):
        if not isinstance(row, dict) or not isinstance(row.get(key), str):
            return Drop(source, f"missing_{key}", line)
    speaker = None if row.get("speaker") is None else str(row["speaker"])
    if is_garbled(row["text"] + row["audio_filepath"] + (speaker or "")):
        return Drop(source, "invalid_utf8", line)
    offset, duration = _seconds(row.get("offset")), _seconds(row.get("duration"))
    if row.get("offset") is not None and (offset is None or (duration is None and row.get("duration"))):
        return Drop(source, "invalid_segment", line)
    text, repairs = one_line(row["text"])
    if not text:
        return Drop(source, "empty", line)
    audio = portable(folder / at_home(row["audio_filepath"]))
    optional = {key: value for key, value in (("offset", offset), ("speaker", speaker)) if value is not None}
    return Record(source, {"audio_filepath": audio, "duration": duration, "text": text, **optional}, repairs)


def _seconds(value: Any) -> float | None:
    try:
        seconds = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None
