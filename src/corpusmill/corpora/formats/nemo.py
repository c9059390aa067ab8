"""`nemo`: JSON Lines with `audio_filepath` and `text`, and optionally `duration`, `offset` and `speaker`."""

import json
from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.lines import is_garbled, read_lines
from corpusmill.corpora.records import Drop, Record
from corpusmill.corpora.utterances import as_seconds, named_in, transcribed_in, utterance


def read(path: Path, encoding: str) -> Iterator[Record | Drop]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        source = f"{path}:{number}"
        if number == 1 and line.strip().startswith("["):
            raise UserError(
                f"{source}: this is a JSON array, and `nemo` is one JSON object per line. If it is a "
                "manifest of NVIDIA's Jasper, set `format: jasper`."
            )
        if is_garbled(line):
            yield Drop(source, "invalid_utf8", line)
        elif line.strip():
            yield _row(source, line, path, encoding)


def _row(source: str, line: str, path: Path, encoding: str) -> Record | Drop:
    try:
        row = json.loads(line)  # Not orjson, which refuses the NaN that Python writes for a missing number.
    except (ValueError, RecursionError):
        return Drop(source, "invalid_json", line)
    if not isinstance(row, dict) or not isinstance(row.get("audio_filepath"), str):
        return Drop(source, "missing_audio_filepath", line)
    offset, duration = as_seconds(row.get("offset")), as_seconds(row.get("duration"))
    if row.get("offset") is not None and (offset is None or (duration is None and row.get("duration"))):
        return Drop(source, "invalid_segment", line)
    audio, speaker = named_in(path, row["audio_filepath"]), row.get("speaker", row.get("speaker_id"))
    more = {"offset": offset, "speaker": None if speaker is None else str(speaker)}
    if isinstance(row.get("text"), str):
        return utterance(source, audio, row["text"], duration, **more)
    if isinstance(row.get("text_filepath"), str):
        return transcribed_in(source, audio, named_in(path, row["text_filepath"]), encoding, duration, **more)
    return Drop(source, "missing_text", line)
