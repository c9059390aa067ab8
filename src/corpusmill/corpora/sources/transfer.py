"""One file over HTTP: carried on from where it broke off, and tried again while that gains anything."""

import re
import shutil
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.client import responses
from importlib import metadata
from pathlib import Path

import requests
import urllib3

from corpusmill.core.errors import UserError
from corpusmill.core.provenance.redaction import redact_urls
from corpusmill.core.training.progress import format_duration

FRUITLESS_ATTEMPTS = 5
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 60
SILENT_SECONDS = 60
BLOCK_BYTES = 1 << 20
BAR_WIDTH, FIRST_BAR_SECONDS, SECONDS_BETWEEN_BARS = 20, 1, 10
PASSING_STATUSES = {408, 425, 429, *range(500, 600)}
LOGIN = "If it needs a login, put that in ~/.netrc or in the URL."
OFFLINE = "Check the network and HTTPS_PROXY; at a closed site, set `mirror`."


@dataclass(frozen=True)
class Version:
    """How a server tells one state of a file from another."""

    validator: str | None
    size: int | None


class _Passing(Exception):
    """Another attempt may do better."""

    def __init__(self, cause: str, remedy: str = "", pause: float = 0) -> None:
        super().__init__(cause)
        self.remedy, self.pause = remedy, pause


class Transfer:
    def __init__(self, url: str, partial: Path, say: Callable[[str], None], *, is_pinned: bool) -> None:
        """Without a validator only a pinned file is carried on: its digest would show a bad join."""
        self._url, self._partial, self._say, self._is_pinned = url, partial, say, is_pinned
        self._shown, self._validator = redact_urls(url), partial.with_suffix(".validator")

    def discard(self) -> None:
        self._partial.unlink(missing_ok=True)
        self._validator.unlink(missing_ok=True)

    def run(self, unless: Version | None = None) -> Version:
        """Make `partial` whole. If the server's file is the version `unless`, nothing is fetched."""
        fruitless, most = 0, self._held()
        while True:
            try:
                return self._attempt(unless)
            except _Passing as fault:
                fruitless, most = 0 if self._held() > most else fruitless + 1, max(most, self._held())
                if fruitless == FRUITLESS_ATTEMPTS:
                    raise UserError(
                        f"{self._shown} could not be fetched in {fruitless} attempts: {fault}. "
                        + (fault.remedy or "Give the same command again later.")
                    ) from None
                pause = max(fault.pause, FIRST_PAUSE_SECONDS * 2 ** max(fruitless - 1, 0))
                self._say(f"{fault}; trying again in {pause:g} s")
                time.sleep(pause)

    def _held(self) -> int:
        return self._partial.stat().st_size if self._partial.exists() else 0

    def _attempt(self, unless: Version | None) -> Version:
        validator = self._validator.read_text(encoding="utf-8") if self._validator.exists() else ""
        start = self._held() if validator or self._is_pinned else 0
        # Ranges and digests are of the file's own bytes.
        headers = {
            "Accept-Encoding": "identity",
            "User-Agent": f"corpusmill/{metadata.version('corpusmill')}",
        }
        if start:
            headers |= {"Range": f"bytes={start}-"} | ({"If-Range": validator} if validator else {})
        try:
            with requests.get(self._url, headers=headers, stream=True, timeout=SILENT_SECONDS) as response:
                if start and response.status_code in (206, 416):
                    return self._carry_on(response, start, validator)
                self._refuse_status(response)
                length = response.headers.get("Content-Length", "")
                version = Version(_validator_of(response), int(length) if length.isdecimal() else None)
                self.discard()
                if version != unless:
                    self._validator.write_text(version.validator or "", encoding="utf-8")
                    self._receive(response, version.size)
                return version
        except (requests.ConnectionError, requests.Timeout) as error:
            is_tls = isinstance(error, requests.exceptions.SSLError)
            remedy = "If your site has its own certificates, set REQUESTS_CA_BUNDLE." if is_tls else OFFLINE
            raise _Passing(f"no answer came ({_cause(error)})", remedy) from None
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise UserError(f"{self._shown} cannot be fetched ({type(error).__name__}). Check it.") from None

    def _carry_on(self, response: requests.Response, start: int, validator: str) -> Version:
        found = re.fullmatch(r"bytes (?:(\d+)-\d+|\*)/(\d+)", response.headers.get("Content-Range", ""))
        # Some servers honour Range and ignore If-Range.
        is_the_same = not validator or _validator_of(response) in (None, validator)
        if not found or not is_the_same or int(found[1] or found[2]) != start:
            self.discard()
            raise _Passing("the server did not carry on from where the download had stopped")
        if response.status_code == 206:
            self._say(f"carrying on after {megabytes(start)}")
            self._receive(response, int(found[2]))
        return Version(validator or None, int(found[2]))

    def _refuse_status(self, response: requests.Response) -> None:
        if (status := response.status_code) == 200:
            return
        answer = f"the server answered {status} {responses.get(status, '')}".strip()
        if status in PASSING_STATUSES:
            asked = response.headers.get("Retry-After", "")
            raise _Passing(answer, pause=min(int(asked), LONGEST_PAUSE_SECONDS) if asked.isdecimal() else 0)
        raise UserError(f"{self._shown}: {answer}. {LOGIN if status in (401, 403) else 'Check the URL.'}")

    def _receive(self, response: requests.Response, size: int | None) -> None:
        done, free, cause = self._held(), shutil.disk_usage(self._partial.parent).free, ""
        if size and size - done > free:
            raise UserError(
                f"{self._shown} has {megabytes(size)}, and {self._partial.parent} has room for "
                f"{megabytes(free)}. Free some, or set CORPUSMILL_CACHE to a larger disk."
            )
        bar = _Bar(done, size, self._say)
        with self._partial.open("ab") as file:
            try:
                while block := response.raw.read1(BLOCK_BYTES, decode_content=False):
                    file.write(block)
                    file.flush()
                    bar.reach(done := done + len(block))
            except urllib3.exceptions.HTTPError as error:
                cause = f" ({_cause(error)})"
        if done != size and (cause or size is not None):
            whole = "" if size is None else f" of {size:,}"
            raise _Passing(f"the download broke off after {done:,}{whole} bytes{cause}")
        bar.finish(done)


def _validator_of(response: requests.Response) -> str | None:
    """If-Range takes no weak ETag."""
    tag = response.headers.get("ETag", "")
    return tag if tag and not tag.startswith("W/") else response.headers.get("Last-Modified")


def _cause(error: BaseException) -> str:
    """The innermost. The others' words repeat the URL's query, in a form that `redact` would miss."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, ssl.SSLCertVerificationError):
        return error.verify_message
    return (error.strerror if isinstance(error, OSError) else None) or type(error).__name__


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"


class _Bar:
    """A line now and then, as trainers give: several jobs share the terminal, which may be a file."""

    def __init__(self, start: int, size: int | None, say: Callable[[str], None]) -> None:
        self._start, self._size, self._say = start, size, say
        self._began = time.monotonic()
        self._due = self._began + FIRST_BAR_SECONDS

    def reach(self, done: int) -> None:
        if time.monotonic() >= self._due and done != self._size:
            self._due = time.monotonic() + SECONDS_BETWEEN_BARS
            self._show(done, self._size)

    def finish(self, done: int) -> None:
        self._show(done, done)

    def _show(self, done: int, size: int | None) -> None:
        speed = (done - self._start) / max(time.monotonic() - self._began, 1e-6)
        line = f"{megabytes(done)}  {megabytes(speed)}/s"
        if size:
            line = f"[{'#' * (BAR_WIDTH * done // size):-<{BAR_WIDTH}}] {100 * done // size:3}%  {line}"
            line += f"  {format_duration((size - done) / speed)} left" if done < size else ""
        self._say(line)
