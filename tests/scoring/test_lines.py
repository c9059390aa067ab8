"""Each line of outputs reaches its own record, or the file is refused."""

import json

import pytest

from corpusmill.core.errors import UserError
from tests.scoring.systems import ONLINE, lines, table, with_tasks, with_transcripts, with_translations

PREDICT = "translation/m/predict/c"


def translating(project, corpus, outputs):
    project.write("out.txt", outputs)
    project.config["corpora"]["c"] = corpus
    project.config["translation"] = {"m": {"src": "en", "trg": "de", "outputs": {"c": "out.txt"}}}


def answers(project, path):
    return [(row["source"], row["hypothesis"]) for row in project.rows(path)]


@pytest.fixture
def with_a_drop(project):
    project.write("c.en", "a\n\nb\nc\n")
    project.write("c.de", "A\nX\nB\nC\n")
    return {"format": "parallel", "path": {"en": "c.en", "de": "c.de"}}


@pytest.mark.parametrize(
    "saved",
    [
        b"1\n2\n\n4\n",
        b"1\n2\n\n4",
        b"1\r2\r\r4\r",
        b"1\n\xff\n \n4\n\n\n",
        "1\r\n2\r\n\r\n4\r\n".encode("utf-16"),
    ],
)
def test_a_file_gives_the_same_however_it_is_saved(project, build, with_a_drop, saved):
    translating(project, with_a_drop, saved)
    assert answers(project, build(PREDICT)) == [("a", "1"), ("b", ""), ("c", "4")]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("1\n3\n4\n", "out.txt has 3 lines, and the corpus 'c' has 4 records.* includes the 1 that"),
        ("de\n1\n2\n3\n4\n", "has 5 lines, and the corpus 'c' has 4 records.* without a header"),
        ("", "has 0 lines, and the corpus 'c' has 4 records"),
        (b"1\n2\n\xe4\n4\n", "out.txt:3: this line is not UTF-8"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(project, build, with_a_drop, saved, message):
    translating(project, with_a_drop, saved)
    with pytest.raises(UserError, match=message):
        build(PREDICT)


def unit(english, german):
    sides = (
        f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in (("en", english), ("de", german))
    )
    return f"<tu>{''.join(sides)}</tu>"


@pytest.mark.parametrize(
    ("corpus", "content"),
    [
        ({"format": "csv"}, 'en,de\na,A\nwide,X,Y\n\nen,de\nb,"B\nB"\nc,C\n'),
        ({"format": "tsv"}, "en\tde\na\tA\nnarrow\nen\tde\nb\tB\nc\tC\n"),
        ({"format": "csv", "languages": ["en", "de", "fr"]}, "en,de,fr\na,A,\nx,,y\nb,B,y\nc,C,y\n"),
        ({"format": "tmx"}, f"<tmx><body>{''.join(map(unit, ['a', '', 'b', 'c'], 'AXBC'))}</body></tmx>"),
    ],
)
def test_headers_are_no_records_and_any_drop_keeps_its_line(project, build, corpus, content):
    project.write("raw", content)
    translating(project, {"path": "raw", "languages": ["en", "de"]} | corpus, lines("1234"))
    assert answers(project, build(PREDICT)) == [("a", "1"), ("b", "3"), ("c", "4")]


def test_a_part_has_a_line_for_each_record_that_cat_prints_and_keeps_its_references(project, build):
    with_translations(project)
    del project.config["experiments"]
    project.config["corpora"]["parts"] = {"from": "files", "split": {"test": 2, "train": "rest"}}
    project.config["translation"] = {"m": {"src": "en", "trg": "de", "outputs": {"parts.test": "out.txt"}}}
    project.write("out.txt", lines(ONLINE))
    with pytest.raises(UserError, match=r"has 6 lines.* has 2 records.*`corpusmill cat parts\.test`"):
        build("translation/m/score")
    project.write("out.txt", lines("12"))
    assert all("nrefs:2|" in score.signature for score in project.scores(build("translation/m/score")))
    assert [row["hypothesis"] for row in project.rows("translation/m/predictions/parts.test.jsonl")] == [
        "1",
        "2",
    ]


def test_a_line_of_race_is_several_records(project, build):
    options = [list("wxyz"), ["too few"], list("wxyz")]
    article = {"article": "Text.", "questions": ["p", "q", "r"], "options": options, "answers": list("ABC")}
    project.write("race.txt", json.dumps(article))
    project.write("out.txt", lines("aBD"))
    project.config["corpora"]["c"] = {"format": "race", "path": "race.txt"}
    project.config["tasks"] = {"m": {"task": "race", "outputs": {"c": "out.txt"}}}
    rows = project.rows(build("tasks/m/predict/c"))
    assert [(row["question"], row["prediction"]) for row in rows] == [("p", "A"), ("r", "D")]


def test_no_answer_in_qqp_is_wrong_and_finds_no_duplicate(project, build):
    project.write("c.tsv", table(question1=list("abcd"), question2=list("wxyz"), is_duplicate=list("1100")))
    project.write("out.txt", lines(["duplicate", "", "", "0"]))
    project.config["corpora"]["c"] = {"format": "qqp", "path": "c.tsv"}
    project.config["tasks"] = {"m": {"task": "QQP", "outputs": {"c": "out.txt"}}}
    accuracy, f1, *_ = project.scores(build("tasks/m/score"))
    assert (accuracy.value, f1.value) == pytest.approx((50, 200 / 3), abs=1e-4)


@pytest.mark.parametrize(
    ("entry", "file", "saved", "message"),
    [
        (
            "nli",
            "nli.txt",
            "neutral\n\n2\n\n",
            "nli.txt:3: '2' is none of the labels of 'nli': 'contradiction'",
        ),
        ("llm", "guesses.txt", lines("012012"), "guesses.txt:1: '0' is none of the labels of 'tickets'"),
        ("search", "ranked.txt", "a7\n\nc, 13\n", "ranked.txt:3: 'passages' has no passage with the id '13'"),
    ],
)
def test_an_answer_that_the_task_cannot_have_is_named(project, build, entry, file, saved, message):
    with_tasks(project)
    project.write(file, saved)
    with pytest.raises(UserError, match=message):
        build(f"tasks/{entry}/score")


def test_transcripts_are_spelt_with_the_labels_of_the_model_that_they_stand_beside(project, build):
    with_transcripts(project)
    project.write("labels.json", json.dumps(list(" EFHINORTUVW")))
    project.config["speech"]["cloud"]["labels"] = "labels.json"
    row = project.rows(build("speech/cloud/predict/digits"))[1]
    assert (row["reference"], row["hypothesis"]) == ("THREE", "TREE")


def test_a_field_that_the_raw_file_lacks_is_named(project, build):
    with_tasks(project)
    project.config["tasks"]["nli"]["score_by"] = ["genres"]
    with pytest.raises(UserError, match=r"'nli' has no column 'genres'\. Did you mean 'genre'"):
        build("tasks/nli/columns/nli")


def test_references_of_another_length_are_refused(project, build):
    with_translations(project)
    project.write("b.de", "One line.\n")
    with pytest.raises(UserError, match=r"t\.en has 6 lines and b\.de has 1"):
        build("corpora/files")
