"""The user's downloads, each under its SHA-256. A file gets that name only once it is whole."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from corpusmill.core.errors import UserError
from corpusmill.core.home import cache_folder
from corpusmill.core.io.digests import digest_file, digest_value
from corpusmill.core.io.files import commit, read_versioned, write_json
from corpusmill.core.provenance.redaction import redact_urls
from corpusmill.corpora.sources.addresses import Source, address_of, without_login
from corpusmill.corpora.sources.transfer import Transfer, Version

LAST_SEEN_VERSION = 1
WHOLE_DOWNLOADS = 2
WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html[\s>])", re.IGNORECASE)

Say = Callable[[str], None]


def obtain(source: Source, say: Say) -> tuple[Path, str]:
    """The file, which is not to be changed, and its digest."""
    address = address_of(source)
    if source.sha256 and _is_cached(source.sha256):
        say(f"{source.shown} is in the cache")
        return _place(source.sha256), source.sha256
    if isinstance(address, Path):
        return address, _from_folder(address, source, say)
    key = source.sha256 or digest_value(without_login(address))
    lock = FileLock(_place(f"{key}.lock"))
    _place(key).parent.mkdir(parents=True, exist_ok=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say(f"waiting for another run that is fetching {source.shown}")
        lock.acquire()
    try:
        if source.sha256 and _is_cached(source.sha256):
            return _place(source.sha256), source.sha256
        say(f"fetching {redact_urls(address)}")
        digest = _pinned(address, source.sha256, say) if source.sha256 else _unpinned(address, key, say)
        return _place(digest), digest
    finally:
        lock.release()


def in_cache(source: Source) -> bool:
    """By its name alone."""
    return bool(source.sha256 and _place(source.sha256).is_file())


def _place(name: str) -> Path:
    return cache_folder() / "downloads" / name


def _is_cached(digest: str) -> bool:
    return _place(digest).is_file() and digest_file(_place(digest)) == digest


def _from_folder(file: Path, source: Source, say: Say) -> str:
    if not file.is_file():
        raise UserError(f"The mirror has no {file}. Fetch {source.shown} elsewhere, and put it there.")
    say(f"taking {file} from the mirror")
    digest = digest_file(file)
    if fault := _fault(file, digest, source.sha256):
        raise UserError(f"{file} {fault}")
    return digest


def _pinned(url: str, expected: str, say: Say) -> str:
    transfer = Transfer(url, partial := _place(f"{expected}.partial"), say, is_pinned=True)
    for again in range(WHOLE_DOWNLOADS):
        if again:
            say("its SHA-256 is not the config's; fetching it once more")
        transfer.run()
        if not (fault := _fault(partial, digest_file(partial), expected)):
            commit(partial, _place(expected))
        transfer.discard()
        if not fault:
            return expected
    raise UserError(f"{redact_urls(url)}, fetched {WHOLE_DOWNLOADS} times, {fault}")


def _unpinned(url: str, key: str, say: Say) -> str:
    """The server is asked each time, since the file behind a URL may change."""
    transfer = Transfer(url, partial := _place(f"{key}.partial"), say, is_pinned=False)
    seen, digest = _last_seen(note := _place(f"{key}.json"))
    version = transfer.run(unless=seen)
    if not partial.exists():
        say("the server's file is the one in the cache")
        return digest
    digest = digest_file(partial)
    if not (fault := _fault(partial, digest, None)):
        commit(partial, _place(digest))
        write_json(note, {"format_version": LAST_SEEN_VERSION, "sha256": digest, **asdict(version)})
    transfer.discard()
    if fault:
        raise UserError(f"{redact_urls(url)} {fault}")
    return digest


def _last_seen(note: Path) -> tuple[Version | None, str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = read_versioned(note, LAST_SEEN_VERSION)
        if stored["validator"] and stored["size"] and _is_cached(stored["sha256"]):
            return Version(stored["validator"], stored["size"]), stored["sha256"]
    return None, ""


def _fault(file: Path, digest: str, expected: str | None) -> str | None:
    if digest == expected:
        return None
    with file.open("rb") as content:
        head = content.read(1024)
    if not head:
        return "is empty. Check the URL."
    if WEB_PAGE.match(head):
        return "is a web page, perhaps one that asks for a login. Give the URL of the file itself."
    if expected:
        return (
            f"has the SHA-256 {digest}, and the config's `sha256` is {expected}. Check both the URL and the "
            "checksum. If its makers have changed the file and you trust the new one, change `sha256`."
        )
    return None
