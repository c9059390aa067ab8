"""SHA-256 of files, folders and JSON values."""

import errno
import hashlib
import json
import os
import stat
import time
from functools import cached_property
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import files_under, read_json, write_text

CACHE_VERSION = 1
# A file this young could change again within its clock's resolution, so its digest is not cached.
SETTLED_AFTER_NS = 2_000_000_000


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_value(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def digest_files(folder: Path) -> dict[str, str]:
    return {file.relative_to(folder).as_posix(): digest_file(file) for file in files_under(folder)}


def describe(path: Path) -> dict[str, Any]:
    """A receipt's entry for a file or folder. A folder's digest covers its files' names and contents."""
    if not path.is_dir():
        return {"sha256": digest_file(path)}
    files = digest_files(path)
    return {"sha256": digest_value(files), "files": files}


def _stamp(status: os.stat_result) -> list[int]:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def _is_settled(status: os.stat_result) -> bool:
    return time.time_ns() - status.st_ctime_ns > SETTLED_AFTER_NS


def settled_stamp(path: str) -> list[int] | None:
    """What any later change of the file will change. None if that cannot be promised."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return _stamp(status) if _is_settled(status) else None


def read_cache(path: Path, version: int) -> dict[str, Any]:
    """Empty if it is missing, damaged or of another version."""
    try:
        stored = read_json(path)
        return dict(stored["files"]) if stored["format_version"] == version else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def write_cache(path: Path, version: int, entries: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format_version": version, "files": entries}, separators=(",", ":")))


class _Table:
    """Read when it is first asked, and saved with only what was asked."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._used: dict[str, list[Any]] = {}

    @cached_property
    def _stored(self) -> dict[str, list[Any]]:
        return read_cache(self._path, CACHE_VERSION)

    def digest(self, path: str, status: os.stat_result) -> str:
        stamp, is_settled = _stamp(status), _is_settled(status)
        known = self._used.get(path) or self._stored.get(path)
        if not known or known[:-1] != stamp:
            known = [*stamp, digest_file(Path(path))]
        if is_settled:
            self._used[path] = known
        digest: str = known[-1]
        return digest

    def save(self) -> None:
        if self._used != self._stored:
            write_cache(self._path, CACHE_VERSION, self._used)


class DigestCache:
    """Digests of the user's files, kept while a file's size, times and inode stay the same."""

    def __init__(self, results: Path) -> None:
        self._raw = _Table(results / "plans" / ".digests.json")
        # Apart, since they may be millions and no step's launcher needs them.
        self._referenced = _Table(results / "plans" / ".referenced-digests.json")

    def digest(self, path: str) -> str:
        try:
            return self._raw.digest(path, Path(path).stat())
        except OSError as error:
            raise _unreadable(path, error) from error

    def digest_referenced(self, path: str) -> str | None:
        """None if there is no such file."""
        try:
            status = os.stat(path)  # noqa: PTH116 - pathlib is slow for a million clips
            return self._referenced.digest(path, status) if stat.S_ISREG(status.st_mode) else None
        except ValueError:
            return None
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                return None
            raise _unreadable(path, error) from error

    def save(self) -> None:
        self._raw.save()
        self._referenced.save()


def _unreadable(path: str, error: OSError) -> UserError:
    return UserError(f"{path} cannot be read: {error.strerror}.")
