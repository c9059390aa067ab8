"""Entries that ask for the same work."""

import shutil

import pytest

from corpusmill.core.steps.step import is_link
from tests.audit.tampering import with_hook
from tests.project import Project

pytestmark = pytest.mark.slow
FILES = ("data/train.tsv.zst", "data/vocab.spm", "data/ledger.json", "data/eval/pairs-dev.tsv")


def are_one(project, file, family="translation"):
    return (project.results / family / "m" / file).samefile(project.results / family / "twin" / file)


def test_data_is_made_and_stored_once_and_each_entry_keeps_its_own_when_the_other_changes(tmp_path):
    project = Project(tmp_path, "translation")
    project.config["translation"]["twin"] = project.model("translation") | {"seed": 2}
    assert "begins again" not in project.run("data").stderr
    assert all(are_one(project, file) for file in FILES)
    assert is_link(project.receipt("translation/twin/vocab")["plan"])
    before = project.digests("translation/twin")

    project.model("translation")["vocab_size"] = 90
    assert project.steps_run_by("results/translation/m/data/vocab.spm") == {"translation/m/vocab"}
    assert "vocab_size: 100 -> 90" in project.said
    assert project.digests("translation/twin") == before
    assert project.steps_run_by("data") == {"translation/twin/vocab"}
    assert "translation/twin and translation/m no longer do the same" in project.said
    assert project.digests("translation/twin") == before


def test_links_are_made_on_a_disk_whose_clock_moves_on_between_two_files(tmp_path):
    """Snakemake touches a job's outputs one by one, and with each link the input that it shares."""
    project = Project(tmp_path / "project", "translation")
    project.config["translation"]["twin"] = project.model("translation") | {"seed": 2}
    slowly = "import time\nsys.addaudithook(lambda event, _: event == 'os.utime' and time.sleep(0.02))"
    project.run("data", env=with_hook(project, "", slowly))
    assert all(are_one(project, file) for file in FILES)


def test_two_entries_that_were_each_built_stay_as_they_are(tmp_path):
    project = Project(tmp_path, "translation")
    entry = project.model("translation")
    for names in (["m"], ["twin"]):
        project.config["translation"] = dict.fromkeys(names, entry)
        project.build_data()
    project.config["translation"] = {"m": entry, "twin": entry}
    assert project.steps_run_by("data") == set()


def test_an_entry_like_a_trained_one_gets_its_models_and_the_same_scores(finished, tmp_path):
    for family in ("translation", "speech", "pretraining", "tasks"):
        finished.config[family] = {"twin": {"extends": "m"}} | finished.config[family]
    ran = finished.steps_run_by()
    worked = {step for step in ran if not is_link(finished.receipt(step)["plan"])}
    assert worked == {
        "scores",
        *(f"{family}/twin/score" for family in ("translation", "speech", "pretraining", "tasks")),
    }
    assert are_one(finished, "best/model.safetensors", "speech")
    assert finished.digests("translation/twin/teacher-0") == finished.digests("translation/m/teacher-0")
    values = {name: [each.value for each in finished.scores() if each.name == name] for name in ("m", "twin")}
    assert values["m"] == values["twin"]
    finished.command("audit", "verify")
    shutil.copytree(finished.folder, (copy := Project(tmp_path / "copy")).folder, dirs_exist_ok=True)
    copy.config = finished.config
    assert copy.steps_run_by() == set()
