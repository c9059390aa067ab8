"""Atomic writing, and the JSON forms that corpusmill stores."""

import errno
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError

# Snakemake adds this file to every folder that a rule has written.
SNAKEMAKE_MARKER = ".snakemake_timestamp"
# It tells of a model and is no part of it, so that a new card retrains nothing.
MODEL_CARD = "README.md"


def json_text(value: Any) -> str:
    return json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False) + "\n"


def write_text(path: Path, text: str) -> None:
    """Replace `path` so that a reader, or a kill, never meets half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _beside(path)
    try:
        partial.write_text(text, encoding="utf-8", newline="\n")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _beside(path: Path) -> Path:
    """A hidden name for what is not yet, or no longer, `path`. Only a kill leaves one behind."""
    return path.with_name(f".{path.name}.{os.getpid()}")


def write_if_changed(path: Path, text: str) -> None:
    if not path.is_file() or path.read_bytes() != text.encode():
        write_text(path, text)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json_text(value))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_versioned(path: Path, supported: int) -> dict[str, Any]:
    """Read one of our stored formats, refusing one that a later release wrote."""
    stored: dict[str, Any] = read_json(path)
    if stored["format_version"] > supported:
        raise UserError(
            f"{path} has format version {stored['format_version']}, and this release reads up to "
            f"{supported}. Upgrade corpusmill."
        )
    return stored


def write_json_lines(path: Path, rows: Iterable[Any]) -> int:
    count = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            file.write(json.dumps(row, ensure_ascii=False) + "\n")
            count += 1
    return count


def read_json_lines(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        yield from map(json.loads, file)


def files_under(path: Path) -> list[Path]:
    """`path` itself if it is a file, else the files below it in a fixed order."""
    if not path.is_dir():
        return [path]
    files = (file for file in path.rglob("*") if file.is_file())
    return sorted(file for file in files if file.name not in (SNAKEMAKE_MARKER, MODEL_CARD))


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def discard(path: Path) -> None:
    """Remove it so that a kill never leaves half of a folder under its name."""
    if path.is_dir() and not path.is_symlink():
        remove(_beside(path))
        path = path.rename(_beside(path))
    remove(path)


def fresh_folder(path: Path) -> Path:
    remove(path)
    path.mkdir(parents=True)
    return path


def link_or_copy(source: Path, destination: Path) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)


def commit(finished: Path, destination: Path) -> None:
    """Rename a finished file or folder into place, once it would survive a power cut."""
    for file in files_under(finished):
        _flush(file)
    destination.parent.mkdir(parents=True, exist_ok=True)
    if destination.is_dir():
        discard(destination)
    try:
        finished.replace(destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _commit_across_disks(finished, destination)
    _flush(destination.parent)


def _commit_across_disks(finished: Path, destination: Path) -> None:
    """A folder of the results may be a link to another disk."""
    copy = _beside(destination)
    try:
        remove(copy)
        shutil.move(finished, copy)
        commit(copy, destination)
    finally:
        remove(copy)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
