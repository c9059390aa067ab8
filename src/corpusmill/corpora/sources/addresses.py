"""A URL as the config has it, as a plan stores it, and as a mirror serves it."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urlsplit

from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import digest_value
from corpusmill.core.provenance.redaction import HIDDEN, redact_urls
from corpusmill.corpora.paths import at_home

MIRROR_VARIABLE = "CORPUSMILL_MIRROR"
# `redact` hides the whole value of a variable with such a name.
HANDED_OVER = "CORPUSMILL_CREDENTIALS_"
LONGEST_NAME = 80


def checked_url(given: str) -> str:
    """No message repeats it: a URL that cannot be parsed cannot be redacted either."""
    # These would also end the URL for `redact`, and so lay a token bare.
    url = re.sub(r"""[\s"'<>]""", lambda found: quote(found[0]), given.strip())
    if not re.match(r"https?://", url, re.IGNORECASE):
        raise ValueError("this must start with https:// or http://. For a file that is here, use `path`.")
    try:
        parts = urlsplit(url)
        is_sound = bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound:
        raise ValueError("its host or port is not valid. In a password, write / as %2F, ? as %3F, # as %23.")
    return parts._replace(fragment="").geturl()


def checked_digest(given: str) -> str:
    digest = given.strip().lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise ValueError(f"'{given}' is no SHA-256, which has 64 hexadecimal digits, as `sha256sum` prints.")
    return digest


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


@dataclass(frozen=True)
class Source:
    url: str
    sha256: str | None

    @property
    def shown(self) -> str:
        """Without credentials, so that a new password fetches nothing again."""
        return redact_urls(without_login(self.url))

    @property
    def file_name(self) -> str:
        last = PurePosixPath(unquote(urlsplit(self.url).path)).name
        return re.sub(r"[^\w.+-]+", "_", last, flags=re.ASCII)[-LONGEST_NAME:].lstrip(".+-") or "download"

    @property
    def folder(self) -> str:
        """In the results, and so the name of its step. Corpora with the same URL share it."""
        # What looks like a token, such as `?key=train.tsv`, may be all that tells two files apart.
        identity = [self.shown, self.sha256 if f"={HIDDEN}" in self.shown else None]
        return f"downloads/{self.file_name}-{digest_value(identity)[:10]}"


def hand_over(sources: Iterable[Source], mirror: str | None) -> None:
    """What no plan may hold reaches the driver's jobs through their environment."""
    if mirror and not os.environ.get(MIRROR_VARIABLE):
        os.environ[MIRROR_VARIABLE] = mirror
    for source in sources:
        os.environ[_variable(source.folder)] = json.dumps(asdict(source))


def handed_over(step: str) -> Source | None:
    given = os.environ.get(_variable(step))
    return Source(**json.loads(given)) if given else None


def _variable(step: str) -> str:
    return HANDED_OVER + step.rpartition("-")[2].upper()


def address_of(source: Source) -> str | Path:
    """Its own URL, or its place in the mirror: HOST/PATH, as `wget -x` lays files out."""
    if not (mirror := os.environ.get(MIRROR_VARIABLE)):
        return source.url
    parts = urlsplit(source.shown)
    # The origin's tokens are not the mirror's business.
    query = "&".join(pair for pair in parts.query.split("&") if not pair.endswith(f"={HIDDEN}"))
    place = parts.netloc + parts.path + (f"?{query}" if query else "")
    if mirror.startswith("file://"):
        return Path(unquote(urlsplit(mirror).path)) / unquote(place)
    if "://" not in mirror:
        return at_home(mirror) / unquote(place)
    try:
        base = urlsplit(checked_url(mirror))
    except ValueError as error:
        raise UserError(f"The mirror is no folder, and as a URL, {error}") from None
    query = "&".join(filter(None, (query, base.query)))
    return base._replace(path=f"{base.path.rstrip('/')}/{parts.netloc}{parts.path}", query=query).geturl()
