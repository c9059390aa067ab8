"""`apply` and `run`: accounted for, run again when they change, and never run by a look."""

import re
import shutil
import venv

import pytest

from corpusmill.core.errors import UserError
from tests.audit.tampering import audit, build, said
from tests.corpora.reading import built, tone
from tests.project import Project

pytestmark = pytest.mark.slow
SCORER = """
import json, sys
rows = [json.loads(line) for line in open(sys.argv[1])]
with open(sys.argv[2].removeprefix("--out="), "w") as out:
    for row in reversed(rows[1:]):
        print("progress")
        row["score"] = len(row["text"])
        print(json.dumps(row | ({"_drop": "mine"} if row["text"] == "bb" else {})), file=out)
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "it's $(touch x); a `folder`")
    project.write("raw.txt", "a\nbb\nccc\ndddd\n")
    project.config["corpora"]["raw"] = {"format": "lines", "path": "raw.txt"}
    return project


def applied(project, body, **more):
    project.write("code/mine.py", f"def tidy(record):\n    {body}\n")
    return built(project, **{"from": "raw"}, apply="code/mine.py:tidy", **more)


def test_a_function_keeps_edits_and_drops_under_its_own_reasons(project):
    answers = '{"a": "too_short", "bb": {"text": " b\\tb", "n": __import__("numpy").float32(0.5)}, '
    answers += '"ccc": {"text": ""}}'
    read = applied(project, f"print('noise'); return {answers}.get(record['text'], record)")
    assert read.data == [{"text": "b b", "n": 0.5}, {"text": "dddd"}]
    assert read.fates == [("raw.txt:1", "too_short"), ("raw.txt:3", "empty")]
    assert read.ledger["repaired"] == {"edited": 1, "tab": 1}


def test_editing_the_code_or_what_it_imports_reruns_the_step_and_what_follows(project):
    project.write("code/limits/__init__.py", "from .values import LEAST\n")
    project.config["corpora"]["later"] = {"from": "c"}
    for least in (2, 3):
        project.write("code/limits/values.py", f"LEAST = {least}\n")
        applied(
            project, "from limits import LEAST; return record if len(record['text']) >= LEAST else 'short'"
        )
        assert built(project, "later").ledger["read"] == 5 - least
    before = project.receipt_states()
    project.write("code/unused.py", "")
    built(project, "later")
    assert project.steps_run_since(before) == set()
    assert not list(project.folder.rglob("__pycache__"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "return 1 / (len(record['text']) - 3) and record",
            'at raw.txt:3.\nTraceback (most recent call last):\n  File "code/mine.py", line 2, in tidy',
        ),
        ("return (", "SyntaxError"),
        ("pass", "at raw.txt:1.\ntidy returned None. Return the record"),
        ("raise SystemExit(0)", "failed on the record at raw.txt:1"),
        ("return {'text': {1}}", "The record holds a set"),
        ("return {'words': 1}", "raw.txt:1: `code/mine.py:tidy` returned no `text`"),
        ("return record['text'] * 200", "A reason is a short name"),
        ("return 'all'", "none of 4 records was kept. Dropped: all 4"),
    ],
)
def test_a_fault_in_a_function_is_shown_with_its_record_and_nothing_is_written(project, body, message):
    with pytest.raises(UserError, match=re.escape(message)) as raised:
        applied(project, body)
    assert "applying.py" not in str(raised.value)
    assert not list(project.results.glob("corpora/c/*"))


def test_a_command_may_answer_in_any_order_and_what_it_does_not_return_is_counted(project):
    project.write("my score.py", SCORER)
    entry = {
        "from": "raw",
        "run": "python 'my score.py' {input} --out={output}",
        "filters": {"min": {"score": 4}},
    }
    read = built(project, **entry)
    assert read.data == [{"text": "dddd", "score": 4}]
    assert read.fates == [("raw.txt:1", "not_returned"), ("raw.txt:2", "mine"), ("raw.txt:3", "below_min")]
    project.write("my score.py", SCORER.replace("len(", "2 * len("))
    assert built(project).ledger["kept"] == 2
    assert not (project.folder / "x").exists()


@pytest.mark.parametrize(
    "command",
    ["grep -v bb", "sed -e /bb/d -e s/_id/other/", "grep -v bb {input}", "grep -v bb < {input} > {output}"],
)
def test_a_command_may_be_a_plain_filter(project, command):
    assert built(project, **{"from": "raw"}, run=command).fates == [("raw.txt:2", "not_returned")]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sed p", "is a second answer for raw.txt:1"),
        ("sed s/_id/id/;s/bb/b/", "has no _id of the input's"),
        ("echo done", "is no JSON object"),
        ("true {output}", "wrote no file"),
        ("sh -c 'cat; echo oops >&2; exit 3'", "3.\noops"),
        ("no-such-program", "cannot be started: no-such-program"),
    ],
)
def test_a_command_that_fails_or_answers_amiss_is_refused(project, command, message):
    with pytest.raises(UserError, match=re.escape(message)):
        built(project, **{"from": "raw"}, run=command)


def test_code_runs_in_the_users_own_environment(project):
    venv.create(own := project.folder / "env", symlinks=True)
    (next(own.glob("lib/*/site-packages")) / "only_there.py").write_text("WORD = 'there'")
    body = "return {'text': __import__('only_there').WORD}"
    assert applied(project, body, environment="env").data[0] == {"text": "there"}
    run = "python -c 'import only_there, sys; print(sys.stdin.read())'"
    assert built(project, **{"from": "raw"}, run=run, environment="env").ledger["kept"] == 4
    with pytest.raises(UserError, match="No module named 'only_there'"):
        applied(project, body)


def test_only_a_trusted_replay_runs_someone_elses_code(project, tmp_path):
    witness = tmp_path / "it ran"
    project.write("mine.py", f"open({str(witness)!r}, 'w')\ndef same(record):\n    return record\n")
    project.config["corpora"]["c"] = {"from": "raw", "apply": "mine.py:same"}
    build(project, "corpora/c")
    witness.unlink()
    theirs = shutil.copytree(project.folder, tmp_path / "theirs")
    for words in (("verify", theirs), ("trace", "raw.txt:1", theirs), ("export", theirs)):
        assert audit(project, *words)["agrees"]
    project.command("status")
    assert "add --trust" in said(project, "replay", theirs, succeeds=False)
    assert not witness.exists()
    assert audit(project, "replay", theirs, "--trust")["agrees"]
    assert witness.exists()


@pytest.mark.parametrize(
    ("command", "file", "text"),
    [
        ("bin/mine", "bin/mine", "#!/bin/sh\ngrep -v {}"),
        ("sh bin/filter", "bin/filter", "grep -v {}"),
        (
            "python -m pack",
            "pack/__main__.py",
            "import sys\nprint(*(x for x in sys.stdin if '{}' not in x), sep='')",
        ),
    ],
)
def test_the_script_that_a_command_names_is_its_code_and_its_log_is_not(project, command, file, text):
    for line, word in ((2, "bb"), (3, "ccc")):
        project.write(file, text.format(word)).chmod(0o755)
        assert built(project, **{"from": "raw"}, run=command).fates == [(f"raw.txt:{line}", "not_returned")]
    project.write("log", "")
    assert built(project, **{"from": "raw"}, run="tee -a log").ledger["kept"] == 4


def test_copies_without_their_numbers_are_told_apart_by_their_columns_or_refused(project):
    project.write("t.csv", "text,who\nsame,al\nsame,bob\n")
    project.config["corpora"]["raw"] = {
        "format": "csv",
        "path": "t.csv",
        "columns": {"text": "text", "who": "who"},
    }
    assert built(project, **{"from": "raw"}, run="sed /al/d;s/_id/n/").fates == [("t.csv:2", "not_returned")]
    with pytest.raises(UserError, match="has no _id"):
        built(project, **{"from": "raw"}, run="sed /al/d;s/_id/n/;s/who/by/")


def test_code_cannot_add_a_language_or_choose_other_audio_and_a_speaker_stays_text(project):
    project.write("t.csv", "en,de,file\na,b,a.wav\n")
    project.write("a.wav", tone(1))
    project.config["corpora"]["raw"] = table = {"format": "csv", "path": "t.csv", "languages": ["en", "de"]}
    with pytest.raises(UserError, match="added a language"):
        applied(project, "record['translation']['fr'] = 'c'; return record")
    table.update(languages=[], columns={"audio": "file", "text": "en"})
    with pytest.raises(UserError, match="changed `offset`"):
        applied(project, "return record | {'offset': 0.1}")
    assert applied(project, "return record | {'speaker': 7}").data[0]["speaker"] == "7"
