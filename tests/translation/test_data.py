import pytest

from corpusmill.core.compression import read_blocks
from corpusmill.translation.data import quality
from corpusmill.translation.settings import Cleaning
from tests.project import Project


@pytest.mark.parametrize(
    ("trg", "source", "target", "reason"),
    [
        ("de", "a b c", "A", None),
        ("de", "a b c d", "A", "ratio"),
        ("de", "a b c d e f g", "A B C D E", "length"),
        ("de", "a b", "a b", "identical"),
        ("zh-CN", "this is a sentence", "这是一个句子", None),
    ],
)
def test_quality(trg, source, target, reason):
    check = quality(Cleaning(src="en", trg=trg, max_words=6, max_ratio=3))
    assert check({"translation": {"en": source, trg: target}}) == reason


def test_leaks_and_duplicates_across_corpora_go_in_the_models_ledger(tmp_path):
    project = Project(tmp_path, "translation")
    files = {
        "train": ("one\ntwo\nTHE  dev\nthe test\n", "eins\nzwei\nx\ny\n"),
        "more": ("one\none\n", "eins\nein\n"),
        "dev": ("the dev\nsame\n", "z\nsame\n"),
        "test": ("the test\n", "z\n"),
    }
    for name, (en, de) in files.items():
        project.write(f"data/{name}.en", en)
        project.write(f"data/{name}.de", de)
    project.config["corpora"]["more"] = {
        "format": "parallel",
        "path": {"de": "data/more.de", "en": "data/more.en"},
    }
    project.model("translation")["train"].append("more")
    project.build("translation/m/data", "translation/m/eval/pairs-dev")

    data = project.results / "translation/m/data"
    assert b"".join(read_blocks(data / "train.tsv.zst")) == b"one\teins\ntwo\tzwei\none\tein\n"
    drops = [(drop["source"], drop["reason"]) for drop in project.rows(data / "dropped.jsonl")]
    assert drops == [
        ("data/train.en:3", "leaked"),
        ("data/train.en:4", "leaked"),
        ("data/more.de:1", "duplicate"),
    ]
    assert (data / "eval/pairs-dev.tsv").read_text() == "the dev\tz\nsame\tsame\n"
