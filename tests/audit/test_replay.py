import json
import shutil

import pytest

from tests.audit.tampering import TEACHER, audit, build, edit, flip, said, snapshot, verified, with_hook
from tests.project import TRAINERS, Project

ELSEWHERE = {"LC_ALL": "POSIX", "PYTHONCOERCECLOCALE": "0", "TZ": "Asia/Kathmandu", "PYTHONHASHSEED": "4242"}
SHUFFLE = """
import random
from corpusmill.translation.data import cleaning
joined = cleaning._joined
shuffled = lambda lines: sorted(lines, key=lambda _: random.random())
cleaning._joined = lambda *given: b"".join(shuffled(joined(*given).splitlines(True)))
"""


def statuses(found):
    return {each["step"]: each["status"] for each in found["steps"]}


def test_every_step_replays_as_identical_from_another_folder_locale_time_zone_and_hash_seed(
    finished, tmp_path
):
    before = snapshot(finished.folder)
    words = ["audit", "replay", finished.folder, "--into", "again", "--json"]
    found = json.loads(Project(tmp_path / "reviewer").command(*words, env=ELSEWHERE).stdout)
    assert snapshot(finished.folder) == before
    assert statuses(found) == dict.fromkeys(finished.json("steps.json")["steps"], "identical")
    assert [each for each in found["steps"] if each["files"] or each["remark"]] == []

    again = Project(tmp_path / "reviewer/again")
    assert verified(again).agrees
    for home in TRAINERS.values():
        assert "finished legs" not in (again.results / f"logs/{home}/train.log").read_text()
        card = f"{home}/best/README.md"
        assert (again.results / card).read_bytes() == (finished.results / card).read_bytes()


def test_a_step_made_random_on_purpose_is_caught(finished):
    hook = with_hook(finished, "translation/data.py", SHUFFLE)
    found = audit(finished, "replay", "results/translation/m/data/train.tsv.zst", succeeds=False, env=hook)
    *corpora, data = found["steps"]
    assert [each["status"] for each in corpora] == ["identical"] * 3
    assert (found["first"], data["status"], data["follows"]) == ("translation/m/data", "different", [])
    assert [each for each in data["causes"] if each["kind"] != "code"] == []
    assert data["record"]["file"] == "translation/m/data/train.tsv.zst"


def test_data_only_trains_nothing_and_names_a_changed_line_and_a_step_that_fails(tmp_path):
    """Its corpora lie above the project, and its results are not beside them."""
    project = Project(tmp_path / "a/project", "translation")
    project.config["results"] = "out/first"
    project.results = project.folder / "out/first"
    (project.folder / "data").rename(tmp_path / "data")
    for corpus in project.config["corpora"].values():
        corpus["path"] = {language: f"../../{path}" for language, path in corpus["path"].items()}
    build(project, "translation/m/data")
    edit(tmp_path / "data/train.en", "the", "a")
    (tmp_path / "data/test.de").write_text("Eine Zeile.\n")
    text = said(project, "replay", "--data-only", succeeds=False)
    assert "different    corpora/pairs\n               why: raw file ../../data/train.en" in text
    assert "B (../../data/train.en:1)" in text
    assert "identical    corpora/pairs-dev\n" in text
    assert "The sides differ in length" in text
    assert "not replayed translation/m/data\n" in text
    assert text.endswith("The runs first part at corpora/pairs.\n")


def test_first_legs_are_checked_from_the_results_alone_and_other_threads_are_equivalent(
    trained, tmp_path, capfd
):
    shutil.copytree(trained.results, tmp_path / "handed", ignore=shutil.ignore_patterns("checkpoints"))
    reviewer, before = Project(tmp_path), snapshot(tmp_path / "handed")
    words = ["replay", "translation/m", "handed", "--legs", "1"]
    assert f"identical    {TEACHER}/train\n               1 of 3 legs, up to update 20\n" in said(
        reviewer, *words
    )
    assert capfd.readouterr().err.count(" committed at step ") == 1

    (found,) = audit(reviewer, *words, "--threads", "2")["steps"]
    assert (found["status"], found["leg"]["number"]) == ("equivalent", 1)
    assert {"kind": "hardware", "name": "threads", "a": 1, "b": 2} in found["causes"]
    assert "each leg's mean loss, by 2%" in found["remark"]
    assert snapshot(tmp_path / "handed") == before
    assert "A replay needs the raw files" in said(reviewer, "replay", "handed", succeeds=False)


def test_another_seed_in_the_resolved_config_and_a_tampered_input_are_caught_by_legs(finished):
    resolved = finished.results / "config.resolved.yaml"
    resolved.write_text(resolved.read_text().replace("seed: 1", "seed: 2"))
    flip(finished.results / "pretraining/m/data/train/00000.tfrecord")
    flip(finished.results / "tasks/m/best/model.safetensors")
    (finished.results / "receipts/speech/m/train.json").unlink()
    found = {each["step"]: each for each in audit(finished, "replay", "--legs", "1", succeeds=False)["steps"]}
    assert {step: each["status"] for step, each in found.items()} == {
        f"{home}/train": "different" for home in TRAINERS.values()
    }
    assert found[f"{TEACHER}/train"]["causes"][0] == {"kind": "setting", "name": "seed", "a": 1, "b": 2}
    assert found[f"{TEACHER}/train"]["leg"]["number"] == 1
    assert found["pretraining/m/train"]["causes"][0]["name"].endswith("00000.tfrecord")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--into", "results/again"], "inside the results"),
        (["--into", "data"], "not an empty folder"),
        (["speech/n"], "Did you mean 'speech/m'?"),
    ],
)
def test_a_replay_that_cannot_be_is_refused(finished, arguments, message):
    assert message in said(finished, "replay", *arguments, succeeds=False)


def test_anothers_commands_run_only_if_trusted(tmp_path):
    author = Project(tmp_path / "author", "speech")
    author.write("kaldi/wav.scp", "one cat data/audio/m1.flac |\n")
    author.write("kaldi/text", "one one\n")
    author.config = {"corpora": {"c": {"format": "kaldi", "path": "kaldi", "allow_commands": True}}}
    build(author, "corpora/c")
    assert verified(author).agrees
    reviewer = Project(tmp_path / "reviewer")
    assert "add --trust" in audit(reviewer, "replay", author.folder, succeeds=False)["error"]
    assert statuses(audit(reviewer, "replay", author.folder, "--trust")) == {"corpora/c": "identical"}
