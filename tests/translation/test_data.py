import pytest

from corpusmill.core.errors import UserError
from corpusmill.core.io.compression import read_blocks
from corpusmill.corpora.columns import Column
from corpusmill.corpora.filters.language_codes import is_cjk
from corpusmill.corpora.filters.languages import lengths
from corpusmill.translation import steps
from corpusmill.translation.data.steps import mono_step
from tests.corpora.sentences import drops
from tests.project import Project


def text(project, name):
    return b"".join(read_blocks(project.results / "translation/m/data" / name)).decode()


def add_tsv(project, name, content, **filters):
    project.write(f"{name}.tsv", content)
    entry = {"format": "tsv", "path": f"{name}.tsv", "languages": ["en", "de"], "filters": filters}
    project.config["corpora"][name] = entry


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
    assert text(project, "train.tsv.zst") == "one\teins\ntwo\tzwei\none\tein\n"
    assert drops(project, data / "dropped.jsonl") == [
        ("data/train.en:3", "leaked"),
        ("data/train.en:4", "leaked"),
        ("data/more.de:1", "duplicate"),
    ]
    assert (data / "eval/pairs-dev.tsv").read_text() == "the dev\tz\nsame\tsame\n"


@pytest.mark.parametrize(
    ("line", "reason", "strict", "lenient"),
    [
        ("1 2 3 4\t1 2 3", "length", {"max_words": 3}, {"max_words": 4}),
        ("1\t1 2", "length", {"min_words": 2}, {"min_words": 1}),
        ("1 2 3 4\t1 2", "ratio", {"max_ratio": 1.5}, {"max_ratio": 2}),
        ("1 2\t1 2", "identical", {"drop_identical": True}, {"drop_identical": False}),
        ("3 4\t5 6", "duplicate", {"drop_duplicates": True}, {"drop_duplicates": False}),
        ("held out\t1 2", "leaked", {"drop_leaks": True}, {"drop_leaks": False}),
        (
            "this is in English\tand this one is also in English",
            "wrong_language",
            {"drop_wrong_language": True},
            {"drop_wrong_language": False},
        ),
    ],
)
@pytest.mark.parametrize("model_is_strict", [True, False])
@pytest.mark.slow
def test_a_corpus_overrides_the_model_either_way(tmp_path, line, reason, strict, lenient, model_is_strict):
    project = Project(tmp_path, "translation")
    of_model, own = (strict, lenient) if model_is_strict else (lenient, strict)
    add_tsv(project, "pairs-dev", "held out\tx\n")
    add_tsv(project, "plain", f"3 4\t5 6\n{line}\n")
    add_tsv(project, "own", f"7 8\t9 0\n{line}\n".replace("3 4\t5 6", "7 8\t9 0"), **own)
    project.model("translation").update(train=["plain", "own"], test=[], **of_model)
    project.build("translation/m/data")
    dropped = drops(project, "corpora/own/dropped.jsonl") + drops(project, "translation/m/data/dropped.jsonl")
    assert dropped == [("plain.tsv:2" if model_is_strict else "own.tsv:2", reason)]


def test_empty_lines_can_stay_in_a_test_set_but_not_in_training(tmp_path):
    project = Project(tmp_path, "translation")
    add_tsv(project, "pairs", "a\t\nb\tB\n", drop_empty=False)
    add_tsv(project, "pairs-test", "\tX\ny\tY\n", drop_empty=False)
    project.build("translation/m/data", "translation/m/eval/pairs-test")
    assert drops(project, "translation/m/data/dropped.jsonl") == [("pairs.tsv:1", "empty")]
    assert text(project, "eval/pairs-test.tsv") == "\tX\ny\tY\n"


def test_a_scored_corpus_cannot_be_filtered(tmp_path):
    project = Project(tmp_path, "translation")
    add_tsv(project, "pairs-test", "a\tA\n", max_words=5)
    with pytest.raises(UserError, match=r"m\.test: 'pairs-test' is scored.*Remove `max_words`"):
        project.build("translation/m/data")


@pytest.fixture
def with_mono(tmp_path, monkeypatch):
    """A model that cleans the corpus `mono` as its target side."""
    monkeypatch.setattr(
        steps, "steps", lambda home, model, _: [mono_step(home, model, ["mono"], "de", "trg")]
    )
    project = Project(tmp_path, "translation")
    add_tsv(project, "pairs-dev", "Quelle\tZiel\n")
    project.config["corpora"]["mono"] = {"format": "lines", "path": "mono.txt"}
    project.write("mono.txt", f"Quelle\nziel\n{'so ' * 151}\nthis line is not in German\nQuelle\nEnde\n")
    return project


def test_monolingual_text_is_cleaned_in_its_sides_language(with_mono):
    with_mono.build("translation/m/mono/trg")
    assert text(with_mono, "mono_trg.txt.zst") == "Quelle\nEnde\n"
    assert drops(with_mono, "translation/m/data/mono_trg.dropped.jsonl") == [
        ("mono.txt:2", "leaked"),
        ("mono.txt:3", "length"),
        ("mono.txt:4", "wrong_language"),
        ("mono.txt:5", "duplicate"),
    ]


def test_monolingual_text_of_the_other_side_is_refused(with_mono):
    with_mono.config["corpora"]["mono"]["languages"] = "en"
    with pytest.raises(UserError, match=r"mono\.txt is in en.*this needs de"):
        with_mono.build("translation/m/mono/trg")


def test_a_corpus_with_its_sides_swapped_is_refused(tmp_path):
    project = Project(tmp_path, "translation")
    german, english = (
        "Wir sind heute mit dem Zug in die Stadt gefahren",
        "We took the train into town this morning",
    )
    add_tsv(project, "swapped", "".join(f"{german} {number}\t{english} {number}\n" for number in range(30)))
    project.model("translation")["train"].append("swapped")
    with pytest.raises(UserError, match=r"swapped\.tsv: 30 of 30 records are not in en and de"):
        project.build("translation/m/data")


@pytest.mark.parametrize("code", ["zh", "zh-Hant", "zho_Hans", "cmn"])
def test_chinese_is_known_by_each_of_its_codes(code):
    assert (is_cjk(code), lengths(Column.of(["我们今天坐火车".encode()]), code).tolist()) == (True, [4])
