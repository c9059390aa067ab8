"""Telling a full or read-only disk from any other failure, whichever library met it."""

import errno
import os
import resource
import tempfile
from collections.abc import Iterator
from pathlib import Path

from corpusmill.core.errors import DiskFault, UserError

_FREE = "Free some space (`corpusmill clean` shows what can go)"
REMEDIES = {
    errno.ENOSPC: _FREE,
    errno.EDQUOT: _FREE,
    errno.EFBIG: "Raise the limit on a file's size (`ulimit -f`)",
    errno.EROFS: "Make it writable, or work in another folder",
}
# A disk with less room than this counts as full: a write that failed may have given a little back.
PROBE_BYTES = 256 * 1024


def _fault(code: int, place: Path | str) -> DiskFault:
    return DiskFault(
        f"Cannot write to {_shown(place)}: {os.strerror(code)}. "
        f"{REMEDIES[code]}, and the same command carries on."
    )


def unexplained(place: Path) -> DiskFault:
    """For a write that failed without a cause that has come down to us."""
    return probe(place) or DiskFault(
        f"Cannot write to {_shown(place)}: the disk is too full, or a limit on size was reached. "
        f"{_FREE}, and the same command carries on."
    )


def named_in(text: str, place: Path | str) -> DiskFault | None:
    """For programs and libraries that pass on only the system's words."""
    return next((_fault(code, place) for code in REMEDIES if os.strerror(code) in text), None)


def behind(error: BaseException, place: Path | str) -> DiskFault | None:
    """The disk's fault, if one caused `error`. A failed write names no file, so `place` stands in."""
    for each in _causes(error):
        if isinstance(each, DiskFault):
            return each
        if isinstance(each, OSError) and each.errno in REMEDIES:
            return _fault(each.errno, each.filename2 or each.filename or place)
        # Our own messages may quote a corpus, which may hold any words.
        if not isinstance(each, UserError) and (found := named_in(str(each), place)):
            return found
    if isinstance(error, PermissionError) and error.filename:
        return DiskFault(
            f"Cannot use {_shown(error.filename)}: {error.strerror}. Check the owner and the permissions of "
            "it and its folder, and the same command carries on."
        )
    return None


def explain(error: BaseException, place: Path | str) -> str:
    return str(behind(error, place) or error)


def probe(*folders: Path) -> DiskFault | None:
    """Try to write in each. Free bytes would not tell of a quota, nor of blocks kept for root."""
    limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
    limited = limit != resource.RLIM_INFINITY
    for folder in filter(Path.is_dir, folders):
        try:
            for file in folder.rglob("*") if limited else ():
                if file.is_file() and file.stat().st_size == limit:
                    return _fault(errno.EFBIG, file)
            with tempfile.TemporaryFile(dir=folder) as trial:
                trial.write(os.urandom(min(PROBE_BYTES, limit) if limited else PROBE_BYTES))
        except OSError as error:
            if error.errno in REMEDIES:
                return _fault(error.errno, folder)
    return None


def require_room(*folders: Path) -> None:
    """Before anything in them is kept: not every framework notices that its file was cut short."""
    if found := probe(*folders):
        raise found


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _shown(place: Path | str) -> str:
    return str(place).removeprefix(f"{Path.cwd()}/")
