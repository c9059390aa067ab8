import gzip
import lzma
import random
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.errors import UserError
from corpusmill.core.io import compression
from corpusmill.core.io.lines import is_garbled, read_lines
from tests.corpora.savings import CODECS

LINES = ["Grüße", "", "two\u2028halves \x0c\x85 one line", "最后"]
TEXT = "\n".join(LINES) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8"):
        (tmp_path / "corpus.txt").write_bytes(content)
        return list(read_lines(tmp_path / "corpus.txt", encoding))

    return read


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        b"\xfe\xff" + TEXT.encode("utf-16-be"),
        TEXT.encode("utf-32"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.rstrip().encode(),
        gzip.compress(TEXT.encode("utf-16")),
    ],
    ids=["plain", "bom", "utf16", "utf16be", "utf32", "crlf", "cr", "no-final-newline", "gzip-utf16"],
)
def test_every_way_of_saving_gives_the_same_lines(read, content):
    assert read(content) == LINES


@pytest.mark.parametrize("codec", CODECS)
def test_compression_is_read_from_the_bytes_and_every_frame_is_read(read, codec):
    assert read(CODECS[codec](TEXT.encode()) * 2) == LINES * 2


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("share", [0.5, 0.9999])
def test_a_file_cut_short_is_refused(read, codec, share):
    whole = CODECS[codec](random.Random(0).randbytes(300_000).hex("\n", 20).encode())
    with pytest.raises(UserError, match=r"corpus\.txt: this \w+ file is truncated"):
        read(whole[: int(len(whole) * share)])


def test_a_lone_carriage_return_stays_in_its_line(read):
    assert read(b"a\rb\nc\n") == ["a\rb", "c"]


def test_a_few_bad_bytes_mark_only_their_lines(read):
    assert [is_garbled(line) for line in read("é\n".encode() + b"caf\xe9\nb\n")] == [False, True, False]


def test_another_encoding_is_refused_until_it_is_named(read):
    content = "Grüße\nplain\n".encode("cp1252") * 20
    with pytest.raises(
        UserError, match=r"20 of its 40 lines are invalid, the first at line 1. Set.*`encoding`"
    ):
        read(content)
    assert read(content, encoding="cp1252")[0] == "Grüße"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (gzip.compress(b"", mtime=0), "is empty"),
        ("no mark here\n".encode("utf-16-le"), "NUL bytes"),
        (TEXT.encode("utf-16")[:-1], "not valid utf-16"),
        (b"\x1f\x8bnot gzip at all", "damaged"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_an_archive_is_not_read_as_text(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", TEXT)
    with pytest.raises(UserError, match="Unpack it"):
        list(read_lines(tmp_path / "a.zip"))


@given(
    body=st.lists(st.text("aé最😀 \u2028", max_size=6), max_size=12),
    end=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]),
    block=st.integers(8, 20),
)
def test_block_boundaries_never_change_the_lines(tmp_path_factory, body, end, block):
    expected = ["a first line that is longer than a block", "b", *body]
    path = tmp_path_factory.getbasetemp() / "blocks.txt"
    path.write_bytes("".join(line + end for line in expected).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compression, "BLOCK_BYTES", block)
        assert list(read_lines(path)) == expected


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("place", [0, 12])
def test_a_damaged_later_stream_is_refused(read, codec, place):
    first, second = CODECS[codec](TEXT.encode()), bytearray(CODECS[codec](TEXT.encode() * 50))
    second[place] ^= 0xFF
    with pytest.raises(UserError, match=r"damaged|truncated"):
        read(first + second + first)


def test_padding_between_xz_streams_is_passed_over(read):
    assert read((lzma.compress(TEXT.encode()) + bytes(4)) * 2) == LINES * 2


@pytest.mark.parametrize("codec", CODECS)
def test_a_stream_of_many_blocks_is_read_whole(read, codec):
    text = random.Random(0).randbytes(1_500_000).hex("\n", 20)
    assert read(CODECS[codec](text.encode())) == text.split("\n")


@pytest.mark.parametrize(
    ("content", "encoding", "text", "notice"),
    [
        ("a café ”".encode(), "cp1252", "a café ”", "is read as UTF-8 and not as cp1252"),
        (b"a" * ((1 << 20) - 1) + "é".encode(), "cp1252", "a" * ((1 << 20) - 1) + "é", "is read as UTF-8"),
        (b"plain", "utf-16-le", "plain", "is read as UTF-8 and not as utf-16-le"),
        ("学习".encode("gbk"), "gbk", "ѧϰ", "If it is gbk all the same, convert it"),
        ("é".encode("utf-16"), "cp1252", "é", "is read as utf-16-le and not as cp1252"),
        ("é".encode("utf-8-sig"), "cp1252", "é", "is read as utf-8 and not as cp1252"),
        (("学习" * 300_000 + "中文").encode("gbk"), "gbk", "学习" * 300_000 + "中文", None),
        ("日本語".encode("iso-2022-jp"), "iso-2022-jp", "日本語", None),
        ("é".encode("utf-16"), "utf-16", "é", None),
        (b"plain", "cp1252", "plain", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_only_a_mark_or_utf8_throughout_overrules_the_setting_and_is_told_of(
    read, caplog, content, encoding, text, notice
):
    assert read(content, encoding) == [text]
    assert notice in caplog.text if notice else not caplog.text


def test_cat_says_when_the_setting_is_overruled(project):
    project.write("a.txt", "café\n")
    project.config["corpora"]["a"] = {"format": "lines", "path": "a.txt", "encoding": "cp1252"}
    done = project.command("cat", "a")
    assert done.stdout == '{"text":"café"}\n'
    assert done.stderr.count("[corpora/a] Note: a.txt is read as UTF-8 and not as cp1252") == 1


@pytest.mark.parametrize("kept", [0, 3, 20, -1])
def test_one_of_our_own_files_that_is_cut_short_is_refused(tmp_path, kept):
    with compression.create_zst(path := tmp_path / "own.zst") as file:
        file.write(TEXT.encode())
    path.write_bytes(path.read_bytes()[:kept])
    with (
        pytest.raises(UserError, match=r"own\.zst: this zstd file is truncated"),
        compression.open_zst(path) as file,
    ):
        file.read()


def test_a_large_file_with_few_accents_in_another_encoding_is_refused_but_a_damaged_one_is_not(read):
    plain, other = b"plain\n" * 60_000, "it’s\n".encode("cp1252") * 200
    with pytest.raises(UserError, match=r"200 of its 60,200 lines are invalid.*`encoding`"):
        read(plain + other)
    assert sum(map(is_garbled, read("é\n".encode() * 300 + plain * 4 + other))) == 200


def test_a_byte_that_the_encoding_lacks_is_named_by_its_line(read):
    with pytest.raises(UserError, match=r"corpus\.txt:300001: this line is not valid cp1252"):
        read("café\n".encode("cp1252") * 300_000 + b"a\x81\n", "cp1252")


def test_an_old_mac_file_with_a_stray_line_feed_is_no_giant_record(read):
    with pytest.raises(UserError, match="mixes an old Mac's line ends"):
        read(b"line\r" * 250 + b"two\nhalves\r" + b"line\r" * 250)
