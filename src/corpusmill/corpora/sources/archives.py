"""Unpacking tar and zip archives from strangers: plain files and folders only, within limits."""

import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, cast

from corpusmill.core.errors import UserError
from corpusmill.core.io.compression import ARCHIVE, BLOCK_BYTES, read_blocks
from corpusmill.core.io.lines import is_garbled

MOST_MEMBERS = 5_000_000
# An archive may unpack to this many times its size, and the allowance. A member costs a disk block at least.
MOST_GROWTH, ALLOWANCE_BYTES, BYTES_PER_MEMBER = 100, 200_000_000, 4096
LONGEST_PATH_BYTES, LONGEST_NAME_BYTES, DEEPEST = 1024, 255, 64
# tarfile reads a long name or an extended header into memory, whatever size it claims.
LONGEST_HEADER_BYTES = 1 << 18
# macOS keeps a folder's picture in a file whose name ends in a carriage return.
FOLDER_ICONS = ("Icon\r", "._Icon\r")
BY_HAND = "If you trust it, unpack it yourself, and name its files with `path` in place of `url`."
# zipfile's NotImplementedError and tarfile's RecursionError are RuntimeErrors.
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, IndexError)


def unpack(file: Path, folder: Path, name: str, shown: str) -> tuple[int, int]:
    """Fill the new `folder`, and count its files and bytes. What is no archive is copied there as `name`."""
    out = _Destination(folder, file.stat().st_size, shown)
    try:
        blocks = read_blocks(file, may_be_archive=True)
        if not ARCHIVE.match(head := next(blocks)) or (head.startswith(b"PK") and _is_spreadsheet(file)):
            with file.open("rb") as content:
                out.write(out.admit(name, file.stat().st_size), content)
        elif head.startswith(b"PK\x03\x04"):
            _unzip(file, out)
        else:
            _untar(_Forward(chain([head], blocks), out), out)
    except DAMAGE as error:
        raise out.damaged(str(error)) from None
    except UserError as error:
        raise UserError(str(error).replace(str(file), shown)) from None
    if not out.files:
        raise UserError(f"{shown}: this archive holds no file. Check the URL.")
    return out.files, out.bytes


def _is_spreadsheet(file: Path) -> bool:
    """It is a zip archive too."""
    with suppress(*DAMAGE), zipfile.ZipFile(file) as archive:
        return "xl/workbook.xml" in archive.namelist()
    return False


class _Destination:
    def __init__(self, folder: Path, packed: int, shown: str) -> None:
        folder.mkdir()
        self._folder, self._shown, self._free = folder, shown, shutil.disk_usage(folder).free
        self._members = self.files = self.bytes = 0
        self._folders: set[str] = set()
        self.most_bytes = ALLOWANCE_BYTES + MOST_GROWTH * packed

    def refusal(self, problem: str) -> UserError:
        return UserError(f"{self._shown}: this archive {problem}, so none of it was kept. {BY_HAND}")

    def damaged(self, how: str) -> UserError:
        return UserError(f"{self._shown}: this archive is damaged or cut short ({how}). Ask its makers.")

    def too_large(self) -> UserError:
        limit = f"{MOST_GROWTH} times its size and {ALLOWANCE_BYTES // 10**6} MB"
        return self.refusal(f"unpacks to more than the limit of {limit}")

    def admit(self, name: str, size: int, oddity: str | None = None) -> str:
        """A member's path in the folder. `oddity` says what it is, if no plain file or folder.

        The path is empty for a member to pass over.
        """
        parts, quoted = [part for part in name.split("/") if part not in ("", ".")], ascii(name[:200])
        if re.match(r"[/\\]|[A-Za-z]:[/\\]", name) or ".." in re.split(r"[/\\]", name):
            raise self.refusal(f"holds {quoted}, which leads out of its folder")
        if oddity:
            raise self.refusal(f"holds {quoted}, which is {oddity}")
        is_icon = bool(parts) and parts[-1] in FOLDER_ICONS
        if is_garbled(name) or re.search(r"[\x00-\x1f]", name.removesuffix("\r") if is_icon else name):
            raise self.refusal(f"holds {quoted}, a name that is not UTF-8 or has a control character")
        longest = max((len(part.encode()) for part in parts), default=0)
        if len(name.encode()) > LONGEST_PATH_BYTES or longest > LONGEST_NAME_BYTES or len(parts) > DEEPEST:
            limits = f"{LONGEST_PATH_BYTES:,} bytes, {LONGEST_NAME_BYTES} for a part, or {DEEPEST} levels"
            raise self.refusal(f"holds {quoted}, a name over the limit of {limits}")
        # A name alone can call for many folders.
        if "/".join(parts[:-1]) not in self._folders:
            self._folders.update("/".join(parts[:depth]) for depth in range(len(parts)))
        self._members, self.bytes = self._members + 1, self.bytes + (0 if is_icon else max(size, 0))
        if self._members > MOST_MEMBERS:
            raise self.refusal(f"has more than the limit of {MOST_MEMBERS:,} members")
        if self.bytes + BYTES_PER_MEMBER * (self._members + len(self._folders)) > self.most_bytes:
            raise self.too_large()
        if self.bytes > self._free:
            raise UserError(
                f"{self._shown} unpacks to more than the {self._free / 1e6:,.0f} MB that are free in the "
                "results folder. Free some, or put `results` on a larger disk."
            )
        return "" if is_icon else "/".join(parts)

    def write(self, path: str, content: IO[bytes]) -> None:
        file = self._folder / path
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("xb") as copy:
                shutil.copyfileobj(content, copy, BLOCK_BYTES)
        except (FileExistsError, NotADirectoryError):
            raise self.refusal(f"holds {path!a} or one of its folders twice") from None
        self.files += 1


def _unzip(file: Path, out: _Destination) -> None:
    try:
        archive = zipfile.ZipFile(file, metadata_encoding="utf-8")  # macOS writes that without saying so.
    except UnicodeDecodeError:
        raise out.refusal("holds a name that is not UTF-8") from None
    with archive:
        members = archive.infolist()
        for member in members:
            member.filename = member.filename.replace("\\", "/")  # As older PowerShell writes them.
        paths = [out.admit(each.filename, each.file_size, _oddity_in_zip(each)) for each in members]
        for member, path in zip(members, paths, strict=True):
            if not 0 <= member.header_offset < archive.start_dir:
                raise out.damaged(f"{path!a} is not where its index says")
            if path and not member.is_dir():
                with archive.open(member) as content:  # It gives no more than the size that was admitted.
                    out.write(path, content)


def _oddity_in_zip(member: zipfile.ZipInfo) -> str | None:
    if (kind := stat.S_IFMT(member.external_attr >> 16)) == stat.S_IFLNK:
        return "a link"
    # `zip` records what it read from a pipe as one.
    if kind in (stat.S_IFCHR, stat.S_IFBLK, stat.S_IFSOCK) or (kind == stat.S_IFIFO and not member.file_size):
        return "a device or a pipe"
    if member.flag_bits & 1:
        return "encrypted"
    # zipfile unpacks a block of bzip2 or LZMA into memory, however large it turns out.
    is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    return None if is_usual else "compressed with another method than Deflate"


def _untar(stream: "_Forward", out: _Destination) -> None:
    with tarfile.TarFile(fileobj=cast(IO[bytes], stream), encoding="utf-8") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would keep them all.
            path = out.admit(member.name, member.size, _oddity_in_tar(member))
            stream.limit = archive.offset + LONGEST_HEADER_BYTES
            if path and (content := archive.extractfile(member)):
                out.write(path, content)
    # tarfile takes a damaged header, and the end of a file that is cut short, for the end of the archive.
    if stream.last != bytes(tarfile.BLOCKSIZE):
        raise out.damaged(f"there is no header at byte {archive.offset:,}")
    stream.limit = out.most_bytes + BLOCK_BYTES
    while rest := stream.read(BLOCK_BYTES):
        if rest.strip(b"\0"):
            raise out.damaged("more follows its end, as when archives are joined")


def _oddity_in_tar(member: tarfile.TarInfo) -> str | None:
    if member.issym() or member.islnk():
        return "a link"
    return None if member.isfile() or member.isdir() else "a device or a pipe"


class _Forward:
    """Decompressed blocks, as the file that tarfile reads."""

    def __init__(self, blocks: Iterator[bytes], out: _Destination) -> None:
        self._blocks, self._out = blocks, out
        self._held, self._at, self._position = b"", 0, 0
        self.limit = LONGEST_HEADER_BYTES
        self.last = b""

    def read(self, size: int) -> bytes:
        if self._position > self._out.most_bytes:
            raise self._out.too_large()
        if size < 0 or self._position + size > self.limit:
            raise self._out.refusal(f"has a header over the limit of {LONGEST_HEADER_BYTES:,} bytes")
        while len(self._held) - self._at < size and (block := next(self._blocks, None)) is not None:
            self._held, self._at = self._held[self._at :] + block, 0
        self.last = self._held[self._at : self._at + size]
        self._at, self._position = self._at + len(self.last), self._position + len(self.last)
        return self.last

    def seek(self, position: int) -> None:
        if position < self._position:
            raise self._out.damaged("a member's size is wrong")
        while self._position < position and self.read(min(position - self._position, BLOCK_BYTES)):
            pass

    def tell(self) -> int:
        return self._position
