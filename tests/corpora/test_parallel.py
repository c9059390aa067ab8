import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.errors import UserError
from corpusmill.core.io import compression
from corpusmill.corpora.formats import parallel
from tests.corpora.sentences import rows


@pytest.fixture
def read(tmp_path):
    def read(en, de):
        (tmp_path / "c.en").write_bytes(en)
        (tmp_path / "c.de").write_bytes(de)
        return rows(parallel.read({"en": [tmp_path / "c.en"], "de": [tmp_path / "c.de"]}, "utf-8"))

    return read


@pytest.mark.parametrize(
    ("en", "de", "expected"),
    [
        (b"a\rb\nc\n", b"A\nC\n", [("a b", "A", "carriage_return"), ("c", "C")]),
        (b"a\tb\n", b"A\n", [("a b", "A", "tab")]),
        ("a\u2028b\x85c\x0bd\x0ce\n".encode(), b"A\n", [("a b c d e", "A", "line_separator")]),
        (b"a\x00b and more\n", b"A\n", [("a b and more", "A", "control_character")]),
        (b"\x1b[32ma\x1b[0m\n", b"A\n", [("a", "A", "control_character")]),
        (b"a\nb\nc\n", b"A\n\nC\n", [("a", "A"), ("b", ""), ("c", "C")]),
        (b"a\n\nc\n", b"A\n \nC\n", [("a", "A"), ("", ""), ("c", "C")]),
        (b"a\nb\n", b"A\n\n", [("a", "A"), ("b", "")]),
        (b"a\nb\n", b"A\n\xff\n", [("a", "A"), ("invalid_utf8", "c.de:2")]),
        (b"a\n\n\n", b"A", [("a", "A")]),
    ],
)
def test_pairs(read, en, de, expected):
    assert read(en, de) == expected


@pytest.mark.parametrize(("en", "de"), [(b"a\nb\nc\n", b"A\nB\n"), (b"a\n", b"A\n\nC\n")])
def test_unequal_sides_are_refused_with_both_paths_and_counts(read, en, de):
    counts = en.count(b"\n"), de.count(b"\n")
    with pytest.raises(UserError, match=rf"c\.en has {counts[0]} lines and .*c\.de has {counts[1]}\."):
        read(en, de)


@given(pairs=st.lists(st.tuples(*[st.text("aé", max_size=9)] * 2), max_size=30), blank=st.integers(0, 30))
def test_sides_stay_aligned_wherever_their_blocks_end(tmp_path_factory, pairs, blank):
    pairs = [("first", "x"), *[("", "")] * blank, *pairs, ("last", "x")]
    sides = {language: [tmp_path_factory.getbasetemp() / language] for language in ("en", "de")}
    for side, (path,) in enumerate(sides.values()):
        path.write_text("".join(f"{pair[side]}\n" for pair in pairs) + "\n" * blank * side)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compression, "BLOCK_BYTES", 8)
        batches = list(parallel.read(sides, "utf-8"))
    assert rows(batches) == pairs
    assert [number for batch in batches for number in batch.numbers] == list(range(1, len(pairs) + 1))


def test_multi30k_has_one_tab_inside_a_sentence(real_data):
    sides = {language: [real_data / f"multi30k/train.{language}.gz"] for language in ("en", "de")}
    records = rows(parallel.read(sides, "utf-8"))
    assert len(records) == 29000
    assert [number for number, record in enumerate(records, 1) if "tab" in record[2:]] == [7366]
