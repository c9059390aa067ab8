import json
import shutil

import pytest

from corpusmill.core.errors import UserError
from corpusmill.tasks.length import fit_to_data
from corpusmill.tasks.settings import Task
from tests.project import CHECKOUT, TINY, Project, in_environment

HUB_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
UNLABELLED = "index\tsentence1\tsentence2\n7\tThe dog sees.\tThe cat.\n"


@pytest.fixture
def task(trained, tmp_path):
    """A task that starts from the folder ./bert."""
    project = Project(tmp_path, "tasks")
    shutil.copytree(trained.results / "pretraining/m/best", tmp_path / "bert")
    project.model("tasks").update(model="bert", steps=2)
    return project


@pytest.mark.parametrize(
    ("given", "steps", "decay"),
    [({"epochs": 2}, 12, 12), ({"epochs": 2, "steps": 5}, 5, 12), ({"steps": 50}, 50, None)],
)
def test_length(given, steps, decay):
    task = Task(**TINY["tasks"] | {"seed": 1, "steps": None} | given)
    settings, found = fit_to_data(task, task.steps, examples=100)
    assert (found, settings.decay_steps) == (steps, decay)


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


def test_a_folder_without_its_tokenizer_is_refused(task):
    (task.folder / "bert/vocab.txt").unlink()
    with pytest.raises(UserError, match=r"bert has no tokenizer files"):
        task.build("tasks/m/train")
