"""What is done to whole columns must equal the plain way of doing it line by line."""

import sys
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.corpora.batches import Batch
from corpusmill.corpora.columns import Column
from corpusmill.corpora.filters.fingerprints import Seen
from corpusmill.corpora.records import one_line, read_records
from tests.corpora.sentences import drops, read_file, rows


def column(lines):
    return Column.of(line.encode() for line in lines)


def check_mending(lines):
    batch = Batch(["c"], np.arange(len(lines)), {"en": column(lines)}).mended()
    assert rows([batch]) == [(text, *repairs) for text, repairs in map(one_line, lines)]


@given(st.lists(st.text("aé最„…、😀 \t\r\x00\x7f\x85\xa0\u2003\u2028\u3000", max_size=5)))
def test_mending(lines):
    check_mending(lines)


def test_mending_knows_every_character_that_one_line_acts_on():
    special = [c for c in map(chr, range(sys.maxunicode)) if c != "\n" and (c.isspace() or c < "\u0100")]
    for character in special:
        check_mending([f"{character}a", f"a{character}b", f"a{character}", character])


@given(st.lists(st.text("aé最😀 ", max_size=100)))
def test_counting(lines):
    assert column(lines).words.tolist() == [len(line.split()) for line in lines]
    assert column(lines).characters.tolist() == [len(line.replace(" ", "")) for line in lines]


@given(st.lists(st.lists(st.integers(0, 300), max_size=80), max_size=20))
def test_seen_is_a_set(batches):
    seen, plain = Seen(), []
    for batch in batches:
        expected = [value in plain or value in batch[:place] for place, value in enumerate(batch)]
        assert seen.add(np.array(batch, np.uint64)).tolist() == expected
        plain += batch


@given(st.lists(st.text("ab", max_size=6), max_size=200))
def test_seen_is_a_set_of_texts(texts):
    seen = Seen()
    with patch("corpusmill.corpora.filters.fingerprints.WAITING", 3):
        assert list(map(seen.add_text, texts)) == [text in texts[:place] for place, text in enumerate(texts)]


def test_lines_end_with_their_last_record(tmp_path):
    content = b"a\tb\n\n\xff\n c\n\n \n"
    assert read_file(tmp_path / "c.lines", content) == [
        ("a b", "tab"),
        ("",),
        ("invalid_utf8", "c.lines:3"),
        ("c",),
    ]


def test_stored_lines_keep_their_sources_across_blocks_and_files(project):
    filler = "x" * 700_000
    project.write("c/1.txt", f"{filler}\n\n{filler}\n{filler}\nlast\n")
    project.write("c/2.txt", '\n{"text": 1}\n')
    project.config["corpora"]["c"] = {"format": "lines", "path": "c"}
    project.build("corpora/c")
    assert [
        (source, data["text"][:12])
        for source, data, _ in read_records(project.results / "corpora/c/records.zst")
    ] == [
        *[(f"c/1.txt:{number}", filler[:12]) for number in (1, 3, 4)],
        ("c/1.txt:5", "last"),
        ("c/2.txt:2", '{"text": 1}'),
    ]
    assert drops(project, "corpora/c/dropped.jsonl") == [("c/1.txt:2", "empty"), ("c/2.txt:1", "empty")]
