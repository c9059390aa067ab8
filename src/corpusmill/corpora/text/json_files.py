"""The objects of a JSON Lines file or of one JSON array, each with its place in the file."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import orjson

from corpusmill.core.errors import UserError
from corpusmill.core.io.lines import (
    MAX_LINE_CHARACTERS,
    MAX_NESTING,
    EncodingTally,
    read_lines,
    read_text,
    read_whole,
    too_deep,
)
from corpusmill.corpora.records import Drop, Record

SPACE = re.compile(r"\s*")
# A fault this near a block's end may only be the cut in `-Infinity` or in an escape.
LONGEST_TOKEN = 16
# It only finds where an item ends. Integers stay text, as Python refuses to convert a very long one.
SKIMMER = json.JSONDecoder(strict=False, parse_int=str)
Fault = Callable[[dict[str, Any]], str | None]
"""Answers None for an object that its format can use, or the reason to drop it."""


def is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def whole_value(path: Path) -> Any:
    """Of a small file that is no corpus."""
    try:
        return loads(str(path), read_whole(path).rstrip())
    except ValueError as error:
        line, problem = (error.lineno, error.msg) if isinstance(error, json.JSONDecodeError) else (1, error)
        raise UserError(f"{path}:{line}: this is not JSON ({problem}). Mend it there.") from None


def line_objects(
    path: Path, encoding: str, fault: Fault, remedy: str = "`jq -c` writes that."
) -> Iterator[Record | Drop]:
    is_first = True
    for number, line in enumerate(read_lines(path, encoding), 1):
        if text := line.strip():
            source = f"{path}:{number}"
            if is_first and (text.startswith("[") or text == "{"):
                _parse(source, text, fault)  # Nesting past the limit is the better explanation.
                found = "one object on many lines" if text == "{" else "a JSON array"
                raise UserError(f"{source}: this is {found}, and the format is an object per line. {remedy}")
            is_first = False
            yield _parse(source, line, fault)


def array_objects(path: Path, encoding: str, fault: Fault) -> Iterator[Record | Drop]:
    """In the memory of one item. A source is file:line#item, since an array is often one line."""
    stream, tally = _Stream(path, encoding), EncodingTally(path, "items")
    stream.take("[")
    while stream.peek() != "]":
        if tally.count:
            stream.take(",")
        stream.peek()
        line, text = stream.line, stream.value()
        tally.add(text, line)
        yield _parse(f"{path}:{line}#{tally.count}", text, fault)
    stream.take("]")
    if stream.peek():
        raise stream.fault("more follows the array's end")
    tally.check()


def _parse(source: str, text: str, fault: Fault) -> Record | Drop:
    try:
        value = loads(source, text)
    except UnicodeError:
        return Drop(source, "invalid_utf8", text)
    except ValueError:
        return Drop(source, "invalid_json", text)
    if not isinstance(value, dict):
        return Drop(source, "invalid_json", text)
    return Drop(source, reason, value) if (reason := fault(value)) else Record(source, value)


def loads(source: str, text: str) -> Any:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        text.encode()  # It raises on bytes that were not UTF-8.
        try:  # orjson refuses the NaN that Python writes for a missing number.
            value = json.loads(text)
            json.dumps(value, ensure_ascii=False).encode()  # It raises on half of a surrogate pair.
        except RecursionError:
            raise too_deep(source) from None
    if len(text) > 2 * MAX_NESTING and _is_too_deep(value):
        raise too_deep(source)
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        inside = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        if not (level := [child for each in inside for child in each if type(child) in (dict, list)]):
            return False
    return True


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
                end = SKIMMER.raw_decode(self._text, self._at)[1]
                # A number, even one that is cut after its `e+`, may go on in the next block.
                if len(self._text) - end > 2 or not self._extend():
                    return self._advance(end)
            except RecursionError:
                raise too_deep(f"{self._path}:{self.line}") from None
            except json.JSONDecodeError as error:
                is_open = error.msg.startswith("Unterminated") or error.pos > len(self._text) - LONGEST_TOKEN
                if is_open and len(self._text) - self._at > MAX_LINE_CHARACTERS:
                    raise self.fault(
                        f"an item is over the limit of {MAX_LINE_CHARACTERS:,} characters"
                    ) from None
                if not (is_open and self._extend()):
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
