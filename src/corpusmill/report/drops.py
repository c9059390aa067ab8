"""What a dropped.jsonl holds: a few examples of each reason, and its count in each source file."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from corpusmill.core.io.files import read_json, write_json
from corpusmill.core.provenance.receipts import DAMAGE
from corpusmill.report.text import bounded_lines, excerpt, fields

EXAMPLES = 2
CACHE_VERSION = 1
# The beginning of a row as the ledger writes it. Parsing every row would take several times as long.
HEAD = re.compile(rb'\{"source": "(.*?)(?::\d+[^"/:]*)?", "reason": "((?:[^"\\]|\\.)+)"')

Summary = dict[str, Any]


class Drops:
    """A crawl's drops fill gigabytes, so each file is read once, and its summary is kept under its digest."""

    def __init__(self, results: Path) -> None:
        self._path = results / "plans" / ".drops.json"
        self._stored: dict[str, Summary] = {}
        self._used: dict[str, Summary] = {}
        with suppress(*DAMAGE):
            stored = read_json(self._path)
            self._stored = dict(stored["files"]) if stored["format_version"] == CACHE_VERSION else {}

    def summary(self, path: Path, sha256: str, counts: Mapping[str, int], by_file: bool) -> Summary:
        """`examples` by reason; and, with `by_file`, `counts` as rows of file, reason and count."""
        key = f"{sha256}:{by_file}"
        self._used[key] = self._stored.get(key) or _scan(path, counts, by_file)
        return self._used[key]

    def save(self) -> None:
        if self._used != self._stored:
            with suppress(OSError):  # The folder may be read-only.
                write_json(self._path, {"format_version": CACHE_VERSION, "files": self._used})


def _scan(path: Path, counts: Mapping[str, int], by_file: bool) -> Summary:
    wanted = {
        json.dumps(reason, ensure_ascii=False)[1:-1].encode(): min(count, EXAMPLES)
        for reason, count in counts.items()
        if count
    }
    examples: dict[str, list[Any]] = {reason: [] for reason in counts}
    found: Counter[tuple[bytes, ...]] = Counter()
    for line in bounded_lines(path):
        if not (wanted or by_file):
            break
        if not (head := HEAD.match(line)):
            raise ValueError(path)
        if by_file:
            found[head.groups()] += 1
        if (reason := head[2]) in wanted:
            examples[_unescaped(reason)].append(_example(line, head))
            wanted[reason] -= 1
            if not wanted[reason]:
                del wanted[reason]
    rows = [[_unescaped(file), _unescaped(reason), count] for (file, reason), count in found.items()]
    return {"examples": examples, "counts": rows}


def _unescaped(text: bytes) -> str:
    return str(json.loads(b'"%s"' % text))


def _example(line: bytes, head: re.Match[bytes]) -> dict[str, Any]:
    source = json.loads(head[0] + b"}")["source"]
    cut = line[head.end() :].removeprefix(b', "record": ').decode(errors="replace")
    record = json.loads(line)["record"] if line.endswith(b"\n") else cut
    return {
        "source": excerpt(source),
        "fields": [list(field) for field in fields({} if record is None else record)],
    }
