"""An entry's work is its own, whichever entry's name it was done under."""

import shutil

from corpusmill.audit.comparing.diff import diff
from corpusmill.audit.runs import find_run
from corpusmill.audit.tracing.line_trace import trace_line
from tests.audit.tampering import TEACHER, audit, build, said, verified
from tests.project import Project

SAME = "translation/rate.same.seed-1"


def test_a_failed_run_is_a_note_until_the_config_changes(sharing):
    found = verified(sharing, up_to_date=True)
    assert (found.agrees, [each.kind for each in found.notes]) == (True, ["unfinished", "missing_runs"])
    assert "rate.broken.seed-1" in found.notes[1].message
    assert found.checked["ledgers"] == len({*sharing.results.glob("corpora/*/ledger.json")}) + 1
    sharing.config["experiments"]["rate"]["baseline"] = "slow"
    sharing.save_config()
    assert [(each.kind, each.step) for each in verified(sharing, up_to_date=True).problems] == [
        ("outdated", "experiments/rate")
    ]


def test_a_leak_in_shared_data_is_told_once_and_as_the_entries_own(tmp_path):
    project = Project(tmp_path, "translation")
    for language in ("en", "de"):
        files = (tmp_path / f"data/{split}.{language}" for split in ("train", "test"))
        project.write(f"data/train.{language}", b"".join(file.read_bytes() for file in files))
    project.model("translation")["drop_leaks"] = False
    project.config["translation"]["twin"] = {"extends": "m"}
    project.config["experiments"] = {"e": {"of": "translation/m", "seeds": [1, 2], "variants": {"a": None}}}
    build(project, "translation/twin/data")
    (found,) = verified(project).problems
    assert (found.kind, found.step) == ("leak", "translation/m/data")
    assert "and 1 more" in found.message
    assert found.message.endswith("Set `drop_leaks: true` on the model and its corpora.")


def test_a_run_and_a_link_are_traced_to_the_work_that_they_share(sharing):
    assert audit(sharing, "trace", f"{SAME}/teacher-0/best")["steps"][-1]["step"] == f"{TEACHER}/train"
    assert f"    links to  {TEACHER}/train\n" in said(sharing, "trace", "translation/twin/teacher-0/best")
    run = find_run(sharing.folder)
    journeys = (trace_line(run, f"pairs:{line}").fates[-1] for line in range(1, 20))
    fate = next(each for each in journeys if each.step == "translation/m/data")
    assert {SAME, "translation/twin"} <= {*fate.shared_by}


def test_legs_are_replayed_once_for_all_that_share_a_model(sharing):
    for target in (SAME, "translation/twin"):
        found = audit(sharing, "replay", target, "--legs", "1")["steps"]
        assert [(each["step"], each["status"]) for each in found] == [(f"{TEACHER}/train", "identical")]


def test_runs_that_share_otherwise_are_compared_by_their_work(sharing, tmp_path):
    other = Project(shutil.copytree(sharing.folder, tmp_path / "other"))
    other.config = sharing.config
    other.config["translation"]["twin"]["seed"] = 2
    build(other, "translation/twin/score")
    found = diff(find_run(sharing.folder), find_run(other.folder))
    assert found.first == "translation/twin/teacher-0/train"
    (step,) = (each for each in found.steps if each.step == found.first)
    assert [str(each) for each in step.causes] == ["setting seed: 1 -> 2"]
    assert (step.leg.number, step.tensor.of_leg) == (1, 1)
