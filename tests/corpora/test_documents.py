import pytest

from corpusmill.core.errors import UserError
from corpusmill.corpora.formats import jsonl, text, wikitext
from corpusmill.corpora.records import Drop
from corpusmill.corpora.text import documents


def read(reader, folder, content):
    (folder / "c").write_bytes(content)
    return [
        (
            int(entry.source.rpartition(":")[2]),
            entry.reason if isinstance(entry, Drop) else entry.data["text"],
        )
        for entry in reader.read(folder / "c", "utf-8")
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"\na\nb\n\n \n\nc\n\n", [(2, "a\nb"), (7, "c")]),
        (b"a\n\xff\nb\n", [(2, "invalid_utf8"), (1, "a\nb")]),
        (b"a\n\n\xff\nb\n", [(1, "a"), (3, "invalid_utf8"), (4, "b")]),
    ],
)
def test_text(tmp_path, content, expected):
    assert read(text, tmp_path, content) == expected


def test_a_huge_document_goes_on_in_further_records_and_loses_no_line(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_CHARACTERS", 5)
    assert read(text, tmp_path, b"aaa\nbbb\nccc\nddd\ne\n") == [(1, "aaa\nbbb"), (3, "ccc\nddd"), (5, "e")]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (rb'{"text": " a\r\n\n b\tc ", "id": 7}', "a\nb c"),
        (rb'{"text": " \n"}', "empty"),
        (rb'{"text": ["a"]}', "missing_text"),
        (rb'{"title": "a"}', "missing_text"),
        (rb'{"text": "a', "invalid_json"),
        (b'{"text": "\xff"}', "invalid_utf8"),
    ],
)
def test_jsonl(tmp_path, line, expected):
    assert read(jsonl, tmp_path, b'{"text": "z"}\n\n' + line) == [(1, "z"), (3, expected)]


def test_jsonl_splits_a_huge_document_and_names_a_wrong_key(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_CHARACTERS", 5)
    assert read(jsonl, tmp_path, rb'{"text": "aaa\nbbb\nccc"}') == [(1, "aaa\nbbb"), (1, "ccc")]
    with pytest.raises(UserError, match=r"no line has the key 'text'.*`text_key`. Did you mean 'content'"):
        read(jsonl, tmp_path, b'{"content": "a"}')
    assert [record.data for record in jsonl.read(tmp_path / "c", "utf-8", "content")] == [{"text": "a"}]


def test_wikitext_begins_an_article_only_at_a_title(tmp_path):
    content = b" \n = One = \n \n a \n \n = = Part = = \n \n Key \n = won ; L = \n b \n \n = Two = \n \n c"
    assert read(wikitext, tmp_path, content) == [
        (2, "= One =\na\n= = Part = =\nKey\n= won ; L =\nb"),
        (12, "= Two =\nc"),
    ]


@pytest.mark.parametrize("split", ["valid", "test"])
def test_wikitext_has_its_published_60_articles_and_every_word(real_data, split):
    path = real_data / f"wikitext/wiki.{split}.tokens"
    articles = [record.data["text"] for record in wikitext.read(path, "utf-8")]
    assert len(articles) == 60
    assert " ".join(articles).split() == path.read_text().split()
