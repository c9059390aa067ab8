import gzip
import random
import stat
import tarfile
import zipfile

import pytest
import zstandard

from corpusmill.core.errors import UserError
from corpusmill.corpora.sources import archives
from tests.sources.server import tar, zipped

FILES = {
    "c/it's $é.txt": b"one\n",
    f"c/{'long' * 50}/noise": random.Random(1).randbytes(1_500_000),
    "c/empty": b"",
}
TWO = {"a": b"1" * 512, "b": b"2" * 600}


@pytest.fixture
def unpack(tmp_path):
    def unpack(content):
        (tmp_path / "file").write_bytes(content)
        counts = archives.unpack(tmp_path / "file", folder := tmp_path / "out", "plain", "URL")
        found = {
            str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()
        }
        assert counts == (len(found), sum(map(len, found.values())))
        return found

    return unpack


def special(kind, target=""):
    member = tarfile.TarInfo()
    member.type, member.linkname = kind, target
    return member


def claiming(size, kind=tarfile.REGTYPE):
    member = special(kind)
    member.name, member.size = "big", size
    return member.tobuf(tarfile.GNU_FORMAT) + bytes(2048)


def in_zip(mode):
    member = zipfile.ZipInfo("odd")
    member.external_attr = mode << 16
    return zipped({member: b"/etc/hostname"})


PACKERS = {
    "tar": tar,
    "tar.gz": lambda files: tar(files, "gz"),
    "tar.bz2": lambda files: tar(files, "bz2"),
    "tar.xz": lambda files: tar(files, "xz"),
    "tar.zst": lambda files: zstandard.compress(tar(files)),
    "dotted": lambda files: tar({".": special(tarfile.DIRTYPE)} | {f"./{n}": c for n, c in files.items()}),
    "zip": lambda files: zipped({"c/": b""} | files),
}


@pytest.mark.parametrize("kind", PACKERS)
def test_an_archive_is_told_by_its_bytes(unpack, kind):
    assert unpack(PACKERS[kind](FILES)) == FILES


@pytest.mark.parametrize("content", [b"a\tb\n", gzip.compress(b"a\tb\n", mtime=0)], ids=["plain", "gzip"])
def test_any_other_file_stays_as_it_is(unpack, content):
    assert unpack(content) == {"plain": content}


REFUSED = {
    "tar up": (lambda: tar({"a/../../escaped": b"x"}), "'a/../../escaped', which leads out"),
    "zip up": (lambda: zipped({"../escaped": b"x"}), "leads out"),
    "backslashes": (lambda: zipped({"..\\escaped": b"x"}), "leads out"),
    "tar absolute": (lambda: tar({"/proc/escaped": b"x"}), "leads out"),
    "zip absolute": (lambda: zipped({"/proc/escaped": b"x"}), "leads out"),
    "symlink": (
        lambda: tar({"l": special(tarfile.SYMTYPE, ".."), "l/escaped": b"x"}),
        "'l', which is a link",
    ),
    "hard link": (lambda: tar({"a": b"x", "l": special(tarfile.LNKTYPE, "a")}), "is a link"),
    "device": (lambda: tar({"d": special(tarfile.CHRTYPE)}), "is a device"),
    "pipe": (lambda: tar({"d": special(tarfile.FIFOTYPE)}), "is a device or a pipe"),
    "zip link": (lambda: in_zip(stat.S_IFLNK), "is a link"),
    "zip device": (lambda: in_zip(stat.S_IFBLK), "is a device"),
    "zip method": (lambda: zipped(TWO, zipfile.ZIP_BZIP2), "another method than Deflate"),
    "twice": (lambda: tar({"a": b"x", "./a": b"y"}), "'a' or one of its folders twice"),
    "file as folder": (lambda: tar({"a": b"x", "a/b/c": b"y"}), "twice"),
    "not UTF-8": (lambda: tar({"caf\udce9": b"x"}), "not UTF-8"),
    "deep": (lambda: tar({"a/" * 65 + "b": b"x"}), "64 levels"),
    "long name": (lambda: tar({"a" * 256: b"x"}), "255 for a part"),
    "huge member": (lambda: claiming(10**12), "100 times its size and 200 MB"),
    "huge name": (lambda: claiming(10**9, tarfile.GNUTYPE_LONGNAME), "header over the limit"),
    "huge header": (lambda: tar(TWO)[:1024] + claiming(10**9, tarfile.XHDTYPE), "header over the limit"),
    "negative size": (lambda: tar(TWO)[:1024] + claiming(-1024), "damaged"),
    "only folders": (lambda: tar({"a": special(tarfile.DIRTYPE)}), "holds no file"),
    "cut in a member": (lambda: tar(TWO)[:1800], "cut short"),
    "cut between members": (lambda: tar(TWO)[:1024], "cut short .there is no header at byte 1,024"),
    "cut in a header": (lambda: tar(TWO)[:1100], "cut short"),
    "flipped header": (lambda: tar(TWO)[:1024] + b"c" + tar(TWO)[1025:], "damaged"),
    "joined": (lambda: tar(TWO) + tar({"c": b"x"}), "more follows its end"),
    "gzip without its end": (lambda: tar(FILES, "gz")[:-4], "^URL: this gzip file is truncated"),
    "zip cut": (lambda: zipped(TWO)[:-30], "cut short"),
    "zip flipped": (lambda: zipped(TWO, zipfile.ZIP_STORED).replace(b"111", b"101", 1), "Bad CRC"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_hostile_or_damaged_archive_is_refused(unpack, tmp_path, case):
    make, message = REFUSED[case]
    with pytest.raises(UserError, match=message) as refusal:
        unpack(make())
    assert str(refusal.value).startswith("URL")
    assert {path.name for path in tmp_path.iterdir()} == {"file", "out"}


@pytest.mark.parametrize("kind", ["tar.gz", "zip"])
@pytest.mark.parametrize(
    ("limit", "files", "message"),
    [
        ("ALLOWANCE_BYTES", {"zeros": bytes(3_000_000)}, "unpacks to more"),
        ("ALLOWANCE_BYTES", {f"{n}/{'a/' * 60}b": b"" for n in range(20)}, "unpacks to more"),
        ("MOST_MEMBERS", {str(n): b"x" for n in range(11)}, "limit of 10 members"),
    ],
)
def test_the_limits_stop_it_before_the_disk_fills(unpack, tmp_path, monkeypatch, kind, limit, files, message):
    monkeypatch.setattr(archives, limit, 10)
    with pytest.raises(UserError, match=message):
        unpack(PACKERS[kind](files))
    assert sum(path.stat().st_size for path in (tmp_path / "out").rglob("*") if path.is_file()) <= 10


@pytest.mark.parametrize("kind", ["tar", "tar.gz", "zip"])
def test_no_damage_ends_in_a_traceback(tmp_path, kind):
    packed, draw, refused = (
        PACKERS[kind]({"d/" + "a" * 120: b"1" * 20, "d/é": b"2" * 20}),
        random.Random(1),
        0,
    )
    for case in range(300):
        damaged = bytearray(packed)
        for _ in range(draw.randint(1, 3)):
            damaged[draw.randrange(min(len(packed), 4096))] = draw.randrange(256)
        (tmp_path / "file").write_bytes(damaged)
        try:
            archives.unpack(tmp_path / "file", tmp_path / str(case), "plain", "URL")
        except UserError:
            refused += 1
    assert refused > 50


def test_zip_names_as_macos_and_powershell_write_them(unpack):
    unflagged = zipped({"a\\": b"", "a\\Jos__.flac": b"1"}).replace(b"Jos__", "José".encode())
    assert unpack(unflagged) == {"a/José.flac": b"1"}


@pytest.mark.parametrize("pack", [zipped, tar])
def test_a_folders_icon_from_macos_is_passed_over(unpack, pack):
    icons = {"snli/Icon\r": b"", "__MACOSX/snli/._Icon\r": b"picture"}
    assert unpack(pack(icons | {"snli/train.txt": b"text"})) == {"snli/train.txt": b"text"}


def test_a_zip_name_in_another_encoding_is_refused(unpack):
    with pytest.raises(UserError, match="a name that is not UTF-8"):
        unpack(zipped({"Jos_.flac": b"1"}).replace(b"Jos_", "José".encode("cp437")))
