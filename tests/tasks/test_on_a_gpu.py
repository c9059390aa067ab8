"""Every task on a real GPU, through the launcher alone. `make gpu-test` runs these."""

import pytest

from tests.kills import assert_a_kill_changes_no_bit, legs_on
from tests.project import CHECKOUT, in_environment
from tests.tasks.suite import suite
from tests.tasks.test_every_task import scores_of
from tests.tasks.tickets import tickets

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("shared_card")]


@pytest.fixture
def project(models, tmp_path):
    project = suite(tmp_path / "project", models)
    for task in project.config["tasks"].values():
        task["device"] = "gpu"
    return project


def variant(project, name, of, **settings):
    project.config["tasks"][name] = project.config["tasks"][of] | settings


def legs(project, name):
    return legs_on("gpu", project, f"tasks/{name}")


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("name", ["qqp", "race", "ict", "dpr"])
def test_a_kill_changes_no_bit(project, name, precision, capfd):
    project.config["tasks"][name].update(
        model="bert", precision=precision, leg_steps=4, steps=16, epochs=None
    )
    assert_a_kill_changes_no_bit(project, f"tasks/{name}", capfd)


def test_a_kill_changes_no_bit_of_a_classifier_of_your_own_table(models, tmp_path, capfd):
    project = tickets(tmp_path / "project", models)
    project.config["tasks"]["topic"]["device"] = "gpu"
    assert_a_kill_changes_no_bit(project, "tasks/topic", capfd)


@pytest.mark.parametrize("precision", ["float32", "tf32", "bfloat16"])
def test_a_kill_changes_no_bit_of_bert_base(project, precision, capfd):
    """A real model's sizes get other kernels than a tiny one's."""
    in_environment(
        "torch", CHECKOUT / "tests/tasks/make_bert_base.py", project.folder / "bert", project.folder / "base"
    )
    project.config["tasks"]["race"].update(
        model="base", precision=precision, use_dropout=True, learning_rate=2e-5, leg_steps=4, epochs=3
    )
    assert_a_kill_changes_no_bit(project, "tasks/race", capfd)


@pytest.mark.parametrize(("name", "corpus", "least"), [("qqp", "pooled", 90), ("race", "race-dev", 75)])
def test_a_classifier_learns_in_bfloat16_as_in_float32(project, name, corpus, least):
    project.config["tasks"][name].update(use_dropout=False)
    variant(project, "plain", name, precision="float32")
    project.build(f"tasks/{name}/score", "tasks/plain/score")
    mixed, plain = (legs(project, each)[0]["first_loss"] for each in (name, "plain"))
    assert mixed != plain
    assert mixed == pytest.approx(plain, rel=0.02)
    assert all(scores_of(project, each)[corpus, "accuracy"].value > least for each in (name, "plain"))


@pytest.mark.parametrize("name", ["last", "ppl"])
def test_zero_shot_scores_are_those_of_a_cpu(project, name):
    variant(project, "cpu", name, device="cpu")
    project.build(f"tasks/{name}/score", "tasks/cpu/score")
    ours, theirs = ({key: s.value for key, s in scores_of(project, each).items()} for each in (name, "cpu"))
    assert ours == pytest.approx(theirs, rel=1e-4)


def test_a_retriever_learns_and_finds_the_passages_that_a_cpu_finds(project):
    search = {"task": "RETRIEVER-EVAL", "model": "tasks/ict", "test": "questions", "passages": "passages"}
    search |= {"seq_length": 24, "faiss_topk_retrievals": 5, "shards": 1, "bm25": False}
    project.config["tasks"] |= {"gpu": search | {"faiss_use_gpu": True}, "cpu": search | {"device": "cpu"}}
    project.build("tasks/gpu/score", "tasks/cpu/score")
    trained = legs(project, "ict")
    assert trained[-1]["loss"] < 0.75 * trained[0]["first_loss"]
    assert project.receipt("tasks/gpu/search/questions")["ran_on"]["device"] == "gpu"
    ours, theirs = (project.rows(f"tasks/{each}/predictions/questions.jsonl") for each in ("gpu", "cpu"))
    assert [row["dense"]["ids"] for row in ours] == [row["dense"]["ids"] for row in theirs]
