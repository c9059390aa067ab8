"""`nemo`: JSON Lines with `audio_filepath` and `text`, and optionally `duration`, `offset` and `speaker`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpusmill.corpora.audio.utterances import as_seconds, named_in, transcribed_in, utterance
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.text.json_files import line_objects

REMEDY = "`jq -c` writes that. If it is a manifest of NVIDIA's Jasper, set `format: jasper`."


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    for entry in line_objects(path, encoding, _fault, REMEDY):
        yield entry if isinstance(entry, Drop) else _utterance(entry.source, entry.data, path, encoding)


def _fault(row: dict[str, Any]) -> str | None:
    if not isinstance(row.get("audio_filepath"), str):
        return "missing_audio_filepath"
    if (offset := row.get("offset")) is not None:
        duration = row.get("duration")
        if as_seconds(offset) is None or (duration and as_seconds(duration) is None):
            return "invalid_segment"
    return None if any(isinstance(row.get(key), str) for key in ("text", "text_filepath")) else "missing_text"


def _utterance(source: str, row: dict[str, Any], path: Path, encoding: str) -> Record | Drop:
    audio, duration = named_in(path, row["audio_filepath"]), as_seconds(row.get("duration"))
    speaker = row.get("speaker", row.get("speaker_id"))
    more = {"offset": as_seconds(row.get("offset")), "speaker": None if speaker is None else str(speaker)}
    if isinstance(row.get("text"), str):
        return utterance(source, audio, row["text"], duration, **more)
    return transcribed_in(source, audio, named_in(path, row["text_filepath"]), encoding, duration, **more)
