"""The files that each corpus's manifests name, kept so that loading a workflow need not parse them again."""

from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from corpusmill.core.io.digests import digest_value, read_cache, settled_stamp, write_cache
from corpusmill.corpora.audio import lookups
from corpusmill.corpora.paths import at_home

CACHE_VERSION = 1


class Listing(NamedTuple):
    files: list[str]
    is_whole: bool


class ReferenceCache:
    def __init__(self, results: Path) -> None:
        self._path = results / "plans" / ".references.json"
        self._stored = read_cache(self._path, CACHE_VERSION)
        self._used: dict[str, Any] = {}
        self._release = metadata.version("corpusmill")

    def files(self, how: Any, manifests: Iterable[str], find: Callable[[], Listing]) -> list[str]:
        """What `find` gives. `how` holds the settings and the revision by which it reads `manifests`."""
        stamps = {manifest: settled_stamp(manifest) for manifest in manifests}
        key = digest_value([how, list(stamps.items()), str(Path.cwd()), str(at_home("~")), self._release])
        known = self._stored.get(key)
        if not known or not lookups.still_hold(known["answers"]):
            with lookups.noted() as answers:
                listing = find()
            if not listing.is_whole:  # The fault may pass, as a network disk's does.
                return listing.files
            known = {"files": listing.files, "answers": answers}
        if all(stamps.values()):
            self._used[key] = known
        files: list[str] = known["files"]
        return files

    def save(self) -> None:
        if self._used != self._stored:
            write_cache(self._path, CACHE_VERSION, self._used)
