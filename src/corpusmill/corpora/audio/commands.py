"""Audio that a shell command writes, as in Kaldi's wav.scp. It is saved once, beside the corpus's records."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import digest_value
from corpusmill.core.io.disks import require_room
from corpusmill.corpora.paths import portable
from corpusmill.corpora.records import Drop, Record

NOT_FOUND = 127
NAME_DIGITS = 24


class Command(NamedTuple):
    source: str
    line: str
    folder: str
    """In which it runs."""
    files: list[str]
    """Those of its words that name a file."""


def made_audio(folder: Path) -> list[Path]:
    """With `results: .`, the user's own audio may lie in the same folder."""
    return sorted(folder.glob("[0-9a-f]" * NAME_DIGITS + ".wav"))


def remove_made_audio(folder: Path) -> None:
    for file in made_audio(folder):
        file.unlink()
    with suppress(OSError):
        folder.rmdir()


def with_commands_run(entries: Iterable[Record | Drop], folder: Path) -> Iterator[Record | Drop]:
    """Each record that has a `command` gets the path of its output in place of it."""
    complaints: dict[Path, str | None] = {}
    for entry in entries:
        has_one = isinstance(entry.data, dict) and isinstance(entry.data.get("command"), Command)
        command = entry.data.pop("command") if has_one else None
        if command is None or isinstance(entry, Drop):
            yield entry
            continue
        audio = folder / f"{digest_value([command.line, command.folder])[:NAME_DIGITS]}.wav"
        if audio not in complaints:
            complaints[audio] = _run(command, audio)
        if complaint := complaints[audio]:
            yield Drop(entry.source, "command_failed", {"command": command.line, "error": complaint})
        else:
            yield entry._replace(data=entry.data | {"audio_filepath": portable(audio)})


def _run(command: Command, audio: Path) -> str | None:
    audio.parent.mkdir(parents=True, exist_ok=True)
    with audio.open("wb") as output:
        done = subprocess.run(
            ["/bin/sh", "-c", command.line],
            cwd=command.folder,
            # sox would dither differently on every run.
            env=os.environ | {"SOX_OPTS": f"-R {os.environ.get('SOX_OPTS', '')}".strip()},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            check=False,
        )
    if not done.returncode:
        return None
    require_room(audio.parent)  # A full disk is no fault of the record's, and must not drop it.
    audio.unlink()
    complaint = " ".join(done.stderr.decode(errors="replace").split())[-300:]
    if done.returncode == NOT_FOUND:
        raise UserError(f"{command.source}: {complaint}. Install that program, or put it on PATH.")
    return complaint or f"exit status {done.returncode}"
