"""Other people's text, made fit to show: in bounded pieces, without secrets, and with nothing hidden."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpusmill.core.provenance.redaction import redact

LONGEST_LINE = 1 << 18
LONGEST_TEXT = 400
MOST_FIELDS = 8
# Controls, line separators, the overrides that would turn text around, and bytes that were not UTF-8.
UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")


def bounded_lines(path: Path) -> Iterator[bytes]:
    """Of a longer line than `LONGEST_LINE`, only the beginning, which has no line feed."""
    with path.open("rb") as file:
        while line := file.readline(LONGEST_LINE):
            yield line
            while line and not line.endswith(b"\n"):
                line = file.readline(LONGEST_LINE)


def visible(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        code = ord(found[0])
        return f"\\x{code & 0xFF:02x}" if code < 0x80 or 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"

    return UNSEEN.sub(escape, text)


def excerpt(text: str, limit: int = LONGEST_TEXT) -> str:
    """Secrets go first, since half of one would no longer be recognised."""
    text = visible(redact(text))
    return text if len(text) <= limit else f"{text[:limit]}…"


def fields(record: Any) -> list[tuple[str, str]]:
    """Any record as a few named texts."""
    return [(name, excerpt(text)) for name, text in _leaves(record, "")][:MOST_FIELDS]


def _leaves(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, each in list(value.items())[:MOST_FIELDS]:
            yield from _leaves(each, f"{name} {key}".strip() if name != "translation" else key)
    elif isinstance(value, list):
        yield name, " | ".join(map(_scalar, value[:20])) + (" | …" if value[20:] else "")
    else:
        yield name, _scalar(value)


def _scalar(value: Any) -> str:
    return "none" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def plain(value: Any) -> str:
    """A setting on one line, much as a config has it."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {plain(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(plain, value))}]"
    return value if isinstance(value, str) else json.dumps(value, default=str)
