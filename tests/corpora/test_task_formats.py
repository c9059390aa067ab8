"""The readers of QQP, RACE, LAMBADA and DPR's three files."""

import ast
import csv
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.errors import UserError
from corpusmill.corpora.records import Drop, read_records
from corpusmill.corpora.steps import reader
from corpusmill.corpora.text import json_files

QQP = "id\tqid1\tqid2\tquestion1\tquestion2\tis_duplicate\n"
PASSAGES = "id\ttext\ttitle\n"
EXAM = {"article": "Art.", "questions": ["Q?"], "options": [list("wxyz")], "answers": ["C"], "id": "e"}
ITEM = {"question": "q?", "answers": ["a"], "positive_ctxs": [{"title": "T", "text": "p", "score": 1}]}


def entries(form, path):
    return list(reader(form).read(path, "utf-8"))


def read(folder, form, content):
    (folder / "c").write_bytes(content.encode(errors="surrogateescape"))
    return [
        entry.reason if isinstance(entry, Drop) else tuple(entry.data.values())
        for entry in entries(form, folder / "c")
    ]


def exam(**changes):
    return json.dumps({key: value for key, value in (EXAM | changes).items() if value is not None})


@pytest.mark.parametrize(
    ("form", "content", "expected"),
    [
        ("qqp", QQP + '7\t1\t2\t"a\tb  . c\t1\n\n', [('"a', "b. c", 1, "7")]),
        (
            "qqp",
            QQP + "7\t1\t2\ta\n8\t1\t2\t\tb\t0\n9\t1\t2\ta\tb\t2\n",
            ["wrong_width", "empty", "invalid_label"],
        ),
        ("qqp", QQP + "7\t1\t2\ta\tb\t0.0\n", [("a", "b", 0, "7")]),
        ("qqp", "id\tquestion1\tquestion2\n0\ta\tb\n", [("a", "b", None, "0")]),
        ("race", exam(), [("Art.", "Q?", list("wxyz"), "C", "e:0")]),
        ("race", exam(answers=None, id=None), [("Art.", "Q?", list("wxyz"), None, "c:0")]),
        ("race", exam(answers=["E"]), ["invalid_label"]),
        ("race", exam(answers=["A", "B"]), ["unequal_lists"]),
        ("race", exam(options=[["x", "y"]]), ["invalid_options"]),
        ("race", exam(article=None) + "\n" + exam(questions=[]), ["missing_article", "missing_questions"]),
        ("race", exam()[:-5], ["invalid_json"]),
        (
            "lambada",
            '{"text": " a\\n b "}\n{"text": "a"}\n{"txt": "a b"}',
            [(" a\n b ",), "no_context", "missing_text"],
        ),
        ("lambada", '{"text": "a \\ud800"}\n{"text": "a \udcff"}\n', ["invalid_utf8"] * 2),
        ("dpr-passages", PASSAGES + '1\t"say ""hi"""\tT\n', [(1, "T", 'say "hi"')]),
        ("dpr-passages", 'title\tid\ttext\n\twiki:7\t"a\tb\n\nc"\n', [("wiki:7", "", "a\tb\n\nc")]),
        ("dpr-passages", PASSAGES + '1\t"open\tT\n2\tshut"\tU\n', ["invalid_quoting", (2, "U", 'shut"')]),
        (
            "dpr-passages",
            PASSAGES + '1\t"Hi" she said\tT\n2\tb\n3\t \tT\n',
            ["invalid_quoting", "wrong_width", "empty"],
        ),
        ("dpr-questions", "q\t['a', \"b's\"]\n", [("q", ["a", "b's"])]),
        ("dpr-questions", 'q\t"[""b\'s""]"\nr\t[\'\\d+\']\n', [("q", ["b's"]), ("r", [r"\d+"])]),
        ("dpr-questions", "q\t[str(1)]\nq\ta\nq\t[1]\n", ["invalid_answers"] * 3),
        ("dpr-questions", "q\n\t['a']\n", ["wrong_width", "empty"]),
        ("dpr-train", json.dumps([ITEM], indent=2), [("q?", ["a"], [{"title": "T", "text": "p"}], [], [])]),
        (
            "dpr-train",
            json.dumps([ITEM | {"positive_ctxs": []}, 3, {}]),
            ["no_positive", "invalid_json", "missing_question"],
        ),
        ("dpr-train", json.dumps([ITEM | {"negative_ctxs": [{"title": "T"}]}]), ["invalid_context"]),
        ("dpr-train", json.dumps([ITEM]).replace("q?", "\udcff"), ["invalid_utf8"]),
    ],
)
def test_rows(tmp_path, form, content, expected):
    assert read(tmp_path, form, content) == expected


@pytest.mark.parametrize(
    ("form", "content", "message"),
    [
        ("qqp", "question1\tquestion2\tduplicate\n", "c:1: .* no is_duplicate"),
        ("race", json.dumps(EXAM, indent=1), "c:1: this is one object on many lines"),
        ("dpr-passages", "1\ta\tT\n", "c:1: this is not the header of DPR's passages"),
        ("dpr-train", json.dumps(ITEM), r"c:1: .*'\[' should come"),
        ("dpr-train", json.dumps([ITEM])[:-1], "',' should come, not the end"),
        ("dpr-train", json.dumps([ITEM, ITEM], indent=1)[:-20], r"c:2\d: this is not one whole JSON array"),
        ("dpr-train", json.dumps([ITEM]) * 2, "more follows the array's end"),
    ],
)
def test_refusals(tmp_path, form, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, form, content)


@given(
    st.lists(st.dictionaries(st.text(), st.text() | st.lists(st.booleans())), max_size=5), st.integers(1, 9)
)
def test_an_array_is_read_alike_wherever_its_blocks_end(items, size):
    text = json.dumps(items, indent=1, ensure_ascii=False)
    blocks = (text[start : start + size] for start in range(0, len(text), size))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_files, "read_text", lambda path, encoding: blocks)
        assert [record.data for record in json_files.array_objects("c", "utf-8", lambda item: None)] == items


def test_a_passage_id_is_unique_across_files(project):
    project.write("a.tsv", PASSAGES + "1\tone\tT\n2\ttwo\tT\n")
    project.write("b.tsv", PASSAGES + "2\tagain\tT\n3\tthree\tT\n")
    project.config["corpora"]["p"] = {"format": "dpr-passages", "path": "*.tsv"}
    project.build("corpora/p")
    assert [record.data["id"] for record in read_records(project.results / "corpora/p/records.zst")] == [
        1,
        2,
        3,
    ]
    (drop,) = project.rows("corpora/p/dropped.jsonl")
    assert (drop["source"], drop["reason"]) == ("b.tsv:2", "duplicate_id")


def test_a_race_folder_is_its_txt_files(project):
    for name in ("middle/1.txt", "middle/1.txt~", "high/2.txt", "README"):
        project.write(f"dev [a]/{name}", exam())
    project.config["corpora"]["r"] = {"format": "race", "path": "dev [a]"}
    project.build("corpora/r")
    sources = [record.source for record in read_records(project.results / "corpora/r/records.zst")]
    assert sources == ["dev [a]/high/2.txt:1", "dev [a]/middle/1.txt:1"]


def csv_rows(path):
    with path.open(newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


def test_dprs_own_files(real_data):
    path = real_data / "nq/verbatim/nq-test.csv"
    theirs = [
        {"question": question, "answers": ast.literal_eval(answers)} for question, answers in csv_rows(path)
    ]
    assert [entry.data for entry in entries("dpr-questions", path)] == theirs
    path = real_data / "nq/passages.tsv"
    theirs = [{"id": int(number), "title": title, "text": text} for number, text, title in csv_rows(path)[1:]]
    assert [entry.data for entry in entries("dpr-passages", path)] == theirs
    path = real_data / "nq/biencoder-dev.json.gz"
    theirs = [
        item["hard_negative_ctxs"][-1]["text"] for item in json.loads(gzip.decompress(path.read_bytes()))
    ]
    assert [entry.data["hard_negative_ctxs"][-1]["text"] for entry in entries("dpr-train", path)] == theirs


@pytest.mark.parametrize(
    ("form", "files", "count"),
    [
        ("race", "race/dev/middle/*.txt", 1436),
        ("race", "race/train/high/*.txt", 1007),
        ("qqp", "qqp/dev.tsv", 1000),
        ("lambada", "lambada/*.jsonl", 5153),
    ],
)
def test_nothing_of_the_original_files_is_dropped(real_data, form, files, count):
    found = [entry for path in real_data.glob(files) for entry in entries(form, path)]
    assert (len(found), [entry for entry in found if isinstance(entry, Drop)]) == (count, [])
