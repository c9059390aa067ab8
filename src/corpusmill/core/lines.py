"""Lines of text as people save them. Every reader of raw files goes through here."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpusmill.core.compression import read_blocks
from corpusmill.core.errors import UserError

MAX_LINE_CHARACTERS = 16_000_000
# The longer marks come first: UTF-32's begins with UTF-16's.
BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
SET_ENCODING = "Set the corpus's `encoding`, for instance to cp1252 or utf-16-le, or convert the file."
UNDECODED = re.compile("[\ud800-\udfff]")
LEADING_MARKS = re.compile(b"^(%b)+" % codecs.BOM_UTF8, re.MULTILINE)


class Block(NamedTuple):
    text: bytes
    """Whole lines, each ended by LF."""
    is_valid: bool
    """Whether all of it is UTF-8."""


def is_garbled(line: str) -> bool:
    """Whether the line held bytes that are not UTF-8. They arrive as surrogates."""
    return not line.isascii() and UNDECODED.search(line) is not None


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The lines without their ends. Only LF and CRLF end a line, or CR in a file that has no others."""
    for block in read_line_blocks(path, encoding):
        yield from _lines_of(block.text)


def read_line_blocks(path: Path, encoding: str) -> Iterator[Block]:
    """The same lines, many at a time."""
    count = garbled = first_garbled = 0
    for text, lines in _whole_lines(path, _read_utf8(path, encoding)):
        is_valid = _is_utf8(text)
        if not is_valid:
            numbers = [number for number, line in enumerate(_lines_of(text), count + 1) if is_garbled(line)]
            garbled += len(numbers)
            first_garbled = first_garbled or numbers[0]
        count += lines
        yield Block(text, is_valid)

    def accented() -> int:
        blocks = _whole_lines(path, _read_utf8(path, encoding))
        return sum(not line.isascii() for text, _ in blocks for line in text.split(b"\n")) - garbled

    if is_throughout(garbled, count) and garbled > accented():
        raise UserError(
            f"{path} is not UTF-8: {garbled:,} of its {count:,} lines are invalid, the first at line "
            f"{first_garbled}. {SET_ENCODING}"
        )


def is_throughout(garbled: int, count: int) -> bool:
    """Whether so many invalid lines may mean another encoding, rather than a little damage."""
    return garbled > max(5, count / 50) or (garbled > 1 and garbled * 3 > count)


def read_text(path: Path, encoding: str) -> Iterator[str]:
    """The decoded text, block by block."""
    return codecs.iterdecode(_read_utf8(path, encoding), "utf-8-sig", "surrogateescape")


def _read_utf8(path: Path, encoding: str) -> Iterator[bytes]:
    """The file's content in UTF-8, cut anywhere. A UTF-8 file's invalid bytes are left as they are."""
    blocks = read_blocks(path)
    head = next(blocks, b"")
    if not head:
        raise UserError(f"{path} is empty. Check that it was saved or fetched whole.")
    encoding = next((name for mark, name in BYTE_ORDER_MARKS if head.startswith(mark)), encoding)
    if codecs.lookup(encoding).name != "utf-8":
        return _recode(path, head, blocks, encoding)
    if head.count(0) * 10 > max(len(head), 20):
        raise UserError(f"{path} is not UTF-8 text: it is full of NUL bytes. {SET_ENCODING}")
    return chain([head], blocks)


def _recode(path: Path, head: bytes, blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        undecided = b"\0" not in head and "a".encode(encoding) == b"a"
        for block in chain([head], blocks):
            # One `encoding` covers all of a corpus's files, and must not garble those that are UTF-8.
            if undecided and not block.isascii():
                undecided = False
                if _looks_like_utf8(block):
                    yield from chain([block], blocks)
                    return
            yield decoder.decode(block).encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        raise UserError(f"{path} is not valid {encoding} ({error}). {SET_ENCODING}") from error


def _looks_like_utf8(block: bytes) -> bool:
    text = block.decode(errors="surrogateescape")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return len(UNDECODED.findall(text)) * 10 < beyond_ascii


def _is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True


def _lines_of(text: bytes) -> list[str]:
    return text.decode(errors="surrogateescape").split("\n")[:-1]


def _whole_lines(path: Path, blocks: Iterator[bytes]) -> Iterator[tuple[bytes, int]]:
    """Blocks of lines that each end in LF, and how many they are."""
    head = next(blocks)
    body = head.rstrip(b"\r\n")
    old_mac = b"\n" not in body and (body.count(b"\r") > 1 or (b"\r" in head and b"\n" not in head))
    rest, count = b"", 0
    for block in chain([head], blocks):
        text = rest + block
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n")
            if old_mac:  # A final CR may be half of a CRLF that the next block completes.
                text = text[:-1].replace(b"\r", b"\n") + text[-1:]
        end = text.rfind(b"\n") + 1
        text, rest = text[:end], text[end:]
        first = text[: text.find(b"\n")] if text else rest
        if len(first) > MAX_LINE_CHARACTERS and len(first.decode(errors="replace")) > MAX_LINE_CHARACTERS:
            raise UserError(
                f"{path}:{count + 1}: this line is over the limit of {MAX_LINE_CHARACTERS:,} characters. "
                "Check that the file is text with line ends."
            )
        if text:
            lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            count += lines
            yield _without_marks(text), lines
    if rest:
        yield _without_marks(rest.removesuffix(b"\r") + b"\n"), 1


def _without_marks(text: bytes) -> bytes:
    """Files that were joined keep their byte order marks. Looking for one byte first is much the fastest."""
    marked = codecs.BOM_UTF8[:1] in text and codecs.BOM_UTF8 in text
    return LEADING_MARKS.sub(b"", text) if marked else text
