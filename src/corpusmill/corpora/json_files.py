"""The objects of a JSON Lines file or of one JSON array, each with its place in the file."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import orjson

from corpusmill.core.errors import UserError
from corpusmill.core.lines import MAX_LINE_CHARACTERS, is_garbled, read_lines, read_text
from corpusmill.corpora.records import Drop, Record

SPACE = re.compile(r"\s*")
Fault = Callable[[dict[str, Any]], str | None]
"""Answers None for an object that its format can use, or the reason to drop it."""


def is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def line_objects(path: Path, encoding: str, fault: Fault) -> Iterator[Record | Drop]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        source = f"{path}:{number}"
        if number == 1 and (line.lstrip().startswith("[") or line.strip() == "{"):
            raise UserError(f"{source}: this format is one JSON object per line. `jq -c` writes that.")
        if line.strip():
            yield _parse(source, line, fault)


def array_objects(path: Path, encoding: str, fault: Fault) -> Iterator[Record | Drop]:
    """In the memory of one item. A source is file:line#item, since an array is often one line."""
    stream = _Stream(path, encoding)
    stream.take("[")
    count = 0
    while stream.peek() != "]":
        if count:
            stream.take(",")
        count += 1
        stream.peek()
        yield _parse(f"{path}:{stream.line}#{count}", stream.value(), fault)
    stream.take("]")
    if stream.peek():
        raise stream.fault("more follows the array's end")


def _parse(source: str, text: str, fault: Fault) -> Record | Drop:
    if is_garbled(text):
        return Drop(source, "invalid_utf8", text)
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return Drop(source, "invalid_json", text)
    if not isinstance(value, dict):
        return Drop(source, "invalid_json", text)
    return Drop(source, reason, value) if (reason := fault(value)) else Record(source, value)


class _Stream:
    """Streaming parsers stop at the first byte that is not UTF-8 and know no lines, hence this one."""

    def __init__(self, path: Path, encoding: str) -> None:
        self._path, self._blocks = path, read_text(path, encoding)
        self._text, self._at, self.line = next(self._blocks, ""), 0, 1

    def fault(self, problem: str) -> UserError:
        return UserError(
            f"{self._path}:{self.line}: this is not one whole JSON array: {problem}. "
            "Check the corpus's `format`, and that the file was saved or fetched whole."
        )

    def peek(self) -> str:
        """The next character that is not a space; none at the end."""
        while True:
            space = SPACE.match(self._text, self._at)
            assert space
            self._advance(space.end())
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> None:
        if (found := self.peek()) != mark:
            raise self.fault(f"'{mark}' should come, not {repr(found) if found else 'the end'}")
        self._at += 1

    def value(self) -> str:
        while True:
            try:
                return self._advance(json.JSONDecoder(strict=False).raw_decode(self._text, self._at)[1])
            except RecursionError:
                raise self.fault("it is nested too deeply") from None
            except json.JSONDecodeError as error:
                if len(self._text) - self._at > MAX_LINE_CHARACTERS or not self._extend():
                    self._advance(error.pos)
                    raise self.fault(error.msg.removesuffix(" starting at").lower()) from None

    def _advance(self, end: int) -> str:
        passed, self._at = self._text[self._at : end], end
        self.line += passed.count("\n")
        return passed

    def _extend(self) -> bool:
        if (block := next(self._blocks, None)) is not None:
            self._text, self._at = self._text[self._at :] + block, 0
        return block is not None
