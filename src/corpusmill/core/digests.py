"""SHA-256 of files, folders and JSON values."""

import hashlib
import json
import time
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.files import files_under, read_json, write_json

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


class DigestCache:
    """Digests of raw files, kept while a file's size, times and inode stay the same."""

    def __init__(self, results: Path) -> None:
        self._path = results / "plans" / ".digests.json"
        self._used: dict[str, list[Any]] = {}
        try:
            stored = read_json(self._path)
            self._stored = stored["files"] if stored["format_version"] == CACHE_VERSION else {}
        except (OSError, ValueError):
            self._stored = {}

    def digest(self, path: str) -> str:
        file = Path(path)
        try:
            stat = file.stat()
            stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
            known = self._used.get(path) or self._stored.get(path)
            digest = known[-1] if known and known[:-1] == stamp else digest_file(file)
        except OSError as error:
            raise UserError(f"{path} cannot be read: {error.strerror}.") from error
        if time.time_ns() - stat.st_ctime_ns > SETTLED_AFTER_NS:
            self._used[path] = [*stamp, digest]
        return digest

    def save(self) -> None:
        if self._used != self._stored:
            write_json(self._path, {"format_version": CACHE_VERSION, "files": self._used})
