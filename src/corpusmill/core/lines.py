"""Lines of text as people save them. Every reader of raw files goes through here."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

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


def is_garbled(line: str) -> bool:
    """Whether the line held bytes that are not UTF-8. They arrive as surrogates."""
    return not line.isascii() and UNDECODED.search(line) is not None


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The lines without their ends. Only LF and CRLF end a line, or CR in a file that has no others."""
    count = garbled = accented = first_garbled = 0
    for line in _split(path, read_text(path, encoding)):
        count += 1
        if not line.isascii():
            # Files that were joined keep their byte order marks.
            line = line.lstrip("\ufeff")
            if UNDECODED.search(line):
                garbled += 1
                first_garbled = first_garbled or count
            else:
                accented += 1
        yield line
    throughout = garbled > max(5, count / 50) or (garbled > 1 and garbled * 3 > count)
    if throughout and garbled > accented:
        raise UserError(
            f"{path} is not UTF-8: {garbled:,} of its {count:,} lines are invalid, the first at line "
            f"{first_garbled}. {SET_ENCODING}"
        )


def read_text(path: Path, encoding: str) -> Iterator[str]:
    """The decoded text, block by block."""
    blocks = read_blocks(path)
    head = next(blocks, b"")
    if not head:
        raise UserError(f"{path} is empty. Check that it was saved or fetched whole.")
    encoding = next((name for mark, name in BYTE_ORDER_MARKS if head.startswith(mark)), encoding)
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    if is_utf8 and head.count(0) * 10 > max(len(head), 20):
        raise UserError(f"{path} is not UTF-8 text: it is full of NUL bytes. {SET_ENCODING}")
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if is_utf8 else "strict")
    try:
        undecided = not is_utf8 and b"\0" not in head and "a".encode(encoding) == b"a"
        for block in chain([head], blocks):
            # One `encoding` covers all of a corpus's files, and must not garble those that are UTF-8.
            if undecided and not block.isascii():
                undecided = False
                if _looks_like_utf8(block):
                    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
            yield decoder.decode(block)
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise UserError(f"{path} is not valid {encoding} ({error}). {SET_ENCODING}") from error


def _looks_like_utf8(block: bytes) -> bool:
    text = block.decode(errors="surrogateescape")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return len(UNDECODED.findall(text)) * 10 < beyond_ascii


def _split(path: Path, texts: Iterator[str]) -> Iterator[str]:
    head = next(texts)
    body = head.rstrip("\r\n")
    old_mac = "\n" not in body and (body.count("\r") > 1 or ("\r" in head and "\n" not in head))
    rest, count = "", 0
    for text in chain([head], texts):
        text = (rest + text).replace("\r\n", "\n")
        # A final CR may be half of a CRLF that the next block completes.
        whole = text.removesuffix("\r")
        *lines, rest = (whole.replace("\r", "\n") if old_mac else whole).split("\n")
        if len(lines[0] if lines else rest) > MAX_LINE_CHARACTERS:
            raise UserError(
                f"{path}:{count + 1}: this line is over the limit of {MAX_LINE_CHARACTERS:,} characters. "
                "Check that the file is text with line ends."
            )
        rest += text[len(whole) :]
        count += len(lines)
        yield from lines
    if rest:
        yield rest.removesuffix("\r")
