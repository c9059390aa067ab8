"""Something that can go: its size, and how it is deleted."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import discard
from corpusmill.core.steps.step import Results


@dataclass(frozen=True)
class Surplus:
    subject: str
    why: str
    paths: Sequence[Path]
    """In an order that leaves the folder sound wherever the deleting stops."""
    step: str | None = None
    """The one that could be writing there."""


def sizes(found: Sequence[Surplus]) -> list[int]:
    """The bytes that each gives back. A hard-linked file counts once, and only if all its links go."""
    links: Counter[tuple[int, int]] = Counter()
    freed = [0] * len(found)
    for index, surplus in enumerate(found):
        for status in (file.lstat() for path in surplus.paths for file in entries_under(path)):
            links[inode := (status.st_dev, status.st_ino)] += 1
            freed[index] += status.st_size * (links[inode] == status.st_nlink)
    return freed


def entries_under(path: Path) -> Iterator[Path]:
    """Files and links. No link is followed."""
    if path.is_symlink() or not path.is_dir():
        yield path
    else:
        for child in path.iterdir():
            yield from entries_under(child)


def delete(surplus: Surplus, results: Results) -> None:
    """Under its step's lock: a job that a killed driver had queued may start at any time."""
    try:
        with FileLock(results.lock(surplus.step), timeout=1) if surplus.step else nullcontext():
            for path in filter(os.path.lexists, surplus.paths):
                discard(path)
                _remove_emptied(path.parent, results.root)
    except Timeout:
        raise UserError(f"A job of {surplus.step} has just started. Wait for it, or cancel it.") from None


def _remove_emptied(folder: Path, root: Path) -> None:
    with suppress(OSError):  # It is not empty, or is a link.
        while root in folder.parents:
            folder.rmdir()
            folder = folder.parent
