"""Keeping tokens and passwords out of whatever is stored or shown."""

import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, unquote

HIDDEN = "REDACTED"
# Hiding a shorter value would garble ordinary words and numbers.
SHORTEST_SECRET = 8
SECRET_VARIABLE = re.compile(
    r"(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY|(^|_)(KEY|PASS|PAT|AUTH|JWT))"
    r"(?!.*_(FILE|PATH|DIR|SOCK|URL|ENDPOINT|TYPE|METHOD)$)(_|$)",
    re.IGNORECASE,
)
# A token often stands alone in the user's place, and a password may hold an unescaped @.
USER_INFO = re.compile(r"""(?<=://)[^\s/?#"<>]+(?=@)""")
URL = re.compile(r"""://[^\s"<>]+""")
SECRET_PARAMETER = re.compile(
    r"([?&;#](?:[\w.-]*(?:token|secret|password|passwd|signature|credential|key|keyid)|sig|pwd|auth|jwt)=)"
    r"[^&;#']+",
    re.IGNORECASE,
)
AUTHORIZATION = re.compile(r"""(authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token)\s+)[^\s"']+""", re.I)
POLL_SECONDS = 0.1
BLOCK_BYTES = 1 << 20


def redact_urls(text: str) -> str:
    """Its result depends on the text alone, and is the same once a password has been changed."""

    def hide(url: re.Match[str]) -> str:
        return SECRET_PARAMETER.sub(rf"\1{HIDDEN}", USER_INFO.sub(HIDDEN, url[0]))

    return URL.sub(hide, text)


def redactor() -> Callable[[str], str]:
    """`redact` for many texts: the environment is read once."""
    secrets = sorted(_secrets(), key=len, reverse=True)

    def hide(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, HIDDEN)
        return AUTHORIZATION.sub(rf"\1{HIDDEN}", redact_urls(text))

    return hide


def redact(text: str) -> str:
    """Without the credentials in URLs and headers, and the values of this process's secret variables."""
    return redactor()(text)


def redacted(value: Any, hide: Callable[[str], str] | None = None) -> Any:
    """A JSON value with `hide`, by default `redact`, applied to each text in it."""
    hide = hide or redactor()
    if isinstance(value, dict):
        return {key: redacted(each, hide) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(each, hide) for each in value]
    return hide(value) if isinstance(value, str) else value


def _secrets() -> set[str]:
    found = set()
    for name, value in os.environ.items():
        if SECRET_VARIABLE.search(name):
            found |= {value, *value.splitlines()}
        found |= {user.rpartition(":")[2] for user in USER_INFO.findall(value)}
    spellings = {
        spelling.strip()
        for each in found
        for spelling in (each, unquote(each), quote(each, safe="", errors="surrogateescape"))
    }
    return {each for each in spellings if len(each) >= SHORTEST_SECRET}


@contextmanager
def redacted_log(log: Path) -> Iterator[IO[bytes]]:
    """A file for a child's output, which reaches `log` line by line without its secrets.

    The file has no name, so that a kill leaves nothing of it. A pipe would be held open by stray workers.
    """
    hide, over = redactor(), threading.Event()

    def relay(written: int, shown: IO[bytes]) -> None:
        done, rest, last = 0, b"", False
        while not last:
            last = over.wait(POLL_SECONDS)
            while block := os.pread(written, BLOCK_BYTES, done):
                done, rest = done + len(block), rest + block
                end = max(rest.rfind(b"\n"), rest.rfind(b"\r")) + 1  # A secret may arrive in two writes.
                show(rest[:end], shown)
                rest = rest[end:]
        show(rest, shown)

    def show(text: bytes, shown: IO[bytes]) -> None:
        with suppress(OSError):  # A full disk is the step's to report, if it too meets it.
            shown.write(hide(text.decode(errors="surrogateescape")).encode(errors="surrogateescape"))

    with tempfile.TemporaryFile("a+b", buffering=0, dir=log.parent) as written, log.open("wb", 0) as shown:
        thread = threading.Thread(target=relay, args=(written.fileno(), shown), daemon=True)
        thread.start()
        try:
            yield written
        finally:
            over.set()
            thread.join()
