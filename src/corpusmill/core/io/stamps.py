"""Knowing that a file is unchanged without reading it. A stamp only ever saves work, and decides nothing."""

import fcntl
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from corpusmill.core.io.files import read_json, write_text

CACHE_VERSION = 1
# A file this young could change again within its clock's resolution, so nothing is remembered of it.
SETTLED_AFTER_NS = 2_000_000_000
SNAKEMAKES_FOLDER = Path(".snakemake")

Stamp = list[int]


def stamp_of(status: os.stat_result) -> Stamp:
    """Putting a file's bytes and its mtime back does not put its ctime back."""
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def stamp(path: Path | str) -> Stamp | None:
    try:
        return stamp_of(os.stat(path))  # noqa: PTH116 - pathlib is slow for a million clips
    except (OSError, ValueError):
        return None


def is_settled(found: Stamp | None) -> bool:
    """Whether any later change of the file will change its stamp."""
    return found is not None and time.time_ns() - found[2] > SETTLED_AFTER_NS


def wait_until_settled(stamps: Iterable[Stamp | None]) -> None:
    """Never for longer than a new file takes, whatever another clock has written."""
    youngest = max((found[2] for found in stamps if found), default=0)
    time.sleep(max(0, min(youngest - time.time_ns(), 0) + SETTLED_AFTER_NS) / 1e9)


def changed_since(path: str, nanoseconds: int) -> bool:
    """A time in the future comes from another clock, and says nothing."""
    return (found := stamp(path)) is not None and nanoseconds < found[2] <= time.time_ns()


class Cache:
    """A table about one results folder, kept in .snakemake so that looking at results never changes them."""

    def __init__(self, results: Path, name: str) -> None:
        self._home = SNAKEMAKES_FOLDER.absolute()
        self._path = self._home / "corpusmill" / sha256(bytes(results)).hexdigest()[:16] / f"{name}.json"
        self._kept: dict[str, Any] = {}

    @cached_property
    def _stored(self) -> dict[str, Any]:
        return self._read()

    def _read(self) -> dict[str, Any]:
        try:
            stored = read_json(self._path)
            return dict(stored["files"]) if stored["format_version"] == CACHE_VERSION else {}
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def get(self, key: str) -> Any:
        return self._kept.get(key) or self._stored.get(key)

    def keep(self, key: str, value: Any) -> None:
        self._kept[key] = value

    def save(self, prune: bool) -> None:
        """With `prune`, what it held and was not kept is forgotten. What others saved meanwhile stays."""
        if not (self._kept or prune) or not self._home.is_dir():
            return
        if (self._kept if prune else self._stored | self._kept) == self._stored:
            return
        with suppress(OSError):  # The disk may be full, or read-only.
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.with_suffix(".lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                now = self._read().items()
                others = {key: value for key, value in now if not prune or self._stored.get(key) != value}
                table = {"format_version": CACHE_VERSION, "files": others | self._kept}
                write_text(self._path, json.dumps(table, separators=(",", ":")))
