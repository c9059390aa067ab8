import json
import os
import shutil

import pytest

from corpusmill.core.errors import UserError
from tests.project import CHECKOUT, Project, in_environment

HUB_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
UNLABELLED = "index\tsentence1\tsentence2\n7\tThe dog sees.\tThe cat.\n"


@pytest.fixture
def task(prepared, trained, tmp_path):
    """A task that starts from the folder ./bert."""
    project = Project(tmp_path, "tasks").take_data(prepared)
    shutil.copytree(trained.results / "pretraining/m/best", tmp_path / "bert")
    project.model("tasks").update(model="bert", steps=2)
    return project


def test_steps_set_to_what_an_epoch_did_only_publishes(task):
    del task.model("tasks")["steps"]
    task.build("tasks/m/train")
    legs = task.receipt("tasks/m/train")["legs"]
    task.model("tasks")["steps"] = legs[-1]["step"]
    task.build("tasks/m/train")
    assert task.receipt("tasks/m/train")["plan"]["settings"]["steps"] == 12
    assert task.receipt("tasks/m/train")["legs"] == legs


def test_transformers_pipeline_gives_our_labels_and_our_accuracy(task):
    task.model("tasks").update(steps=90, seq_length=128)
    task.build("tasks/m/score")
    home = task.results / "tasks/m"
    oracle = CHECKOUT / "tests/tasks/oracle_pipeline.py"
    theirs = in_environment("torch", oracle, home / "best", home / "data/eval/nli-test.jsonl")
    assert len(set(theirs)) > 1
    assert [row["prediction"] for row in task.rows(home / "predictions/nli-test.jsonl")] == theirs
    gold = [line.split("\t")[-1] for line in (task.folder / "data/test.tsv").read_text().splitlines()[1:]]
    score = next(score for score in task.scores(home / "scores.tsv") if score.split == "test")
    assert score.value == pytest.approx(100 * sum(map(str.__eq__, gold, theirs)) / 20)


def test_a_hub_model_is_fine_tuned_and_an_unlabelled_test_set_gets_predictions_only(frameworks, tmp_path):
    project = Project(tmp_path, "tasks")
    project.model("tasks").update(model=HUB_MODEL, steps=2, batch_size=4)
    project.write("data/test.tsv", UNLABELLED)
    project.run()
    assert len(project.receipt(f"hub/{HUB_MODEL.replace('/', '--')}")["hub"]["revision"]) == 40
    assert project.json("tasks/m/best/config.json")["hidden_size"] == 384
    assert [row["id"] for row in project.rows("tasks/m/predictions/nli-test.jsonl")] == ["7"]
    assert {score.split for score in project.scores()} == {"dev"}


def test_a_hub_model_that_cannot_be_had_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    project = Project(tmp_path, "tasks")
    project.model("tasks")["model"] = "nobody/nothing"
    with pytest.raises(
        UserError, match="'nobody/nothing' is not in the config, is no folder, and could not be"
    ):
        project.build("hub/nobody--nothing")


def test_an_unlabelled_dev_set_is_refused_before_training(task):
    task.write("data/dev.tsv", UNLABELLED)
    with pytest.raises(UserError, match=r"data/dev.tsv:2 has no label"):
        task.build("tasks/m/eval/nli-dev")


def test_weights_that_do_not_load_are_refused(task):
    config = json.loads((task.folder / "bert/config.json").read_text())
    task.write("bert/config.json", json.dumps(config | {"num_hidden_layers": 3}))
    with pytest.raises(UserError, match=r"16 weights of bert did not load"):
        task.build("tasks/m/train")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda task: (task.folder / "bert/vocab.txt").unlink(), "has no tokenizer files"),
        (lambda task: task.write("bert/model.safetensors", "version https://git-lfs"), "Git LFS pointer"),
        (lambda task: os.truncate(task.folder / "bert/model.safetensors", 20_000), "cut short"),
        (lambda task: task.write("bert/config.json", "{"), "config.json is not valid JSON"),
        (lambda task: task.model("tasks").update(seq_length=513), "has only 512 positions"),
    ],
)
def test_a_bad_folder_is_refused_when_the_config_is_loaded(task, spoil, message):
    spoil(task)
    with pytest.raises(UserError, match=message):
        task.build()
