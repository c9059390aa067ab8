"""Audio that is inside a table, as in Hugging Face's Parquet files. It is saved beside the records."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from corpusmill.core.steps.job import Job
from corpusmill.corpora.paths import portable
from corpusmill.corpora.records import Drop, Record

NAME_DIGITS = 32
SUFFIXES = {b"RIFF": ".wav", b"fLaC": ".flac", b"OggS": ".ogg", b"ID3": ".mp3", b"\xff": ".mp3"}

Entries = Iterable[Record | Drop]


class Embedded(NamedTuple):
    """In the place of a record's `audio_filepath`, until it is saved."""

    content: bytes


def with_files_saved(
    job: Job, entries: Entries, listen: Callable[[Entries], Entries]
) -> Iterator[Record | Drop]:
    """`listen` hears each file where it is staged. Its record names it where it will be."""
    staged, final = job.output("audio"), job.results.root / job.plan["outputs"]["audio"]
    staged.mkdir()
    for entry in listen(_saved(entry, staged) for entry in entries):
        path = entry.data.get("audio_filepath") if isinstance(entry.data, dict) else None
        if isinstance(path, str) and Path(path).parent == staged:
            entry.data["audio_filepath"] = portable(final / Path(path).name)
        yield entry


def _saved(entry: Record | Drop, folder: Path) -> Record | Drop:
    if isinstance(entry.data, dict) and isinstance(audio := entry.data.get("audio_filepath"), Embedded):
        suffix = next((each for start, each in SUFFIXES.items() if audio.content.startswith(start)), ".audio")
        file = folder / f"{hashlib.sha256(audio.content).hexdigest()[:NAME_DIGITS]}{suffix}"
        if not file.exists():  # Another thread may be listening to a copy of it.
            file.write_bytes(audio.content)
        entry.data["audio_filepath"] = str(file)
    return entry
