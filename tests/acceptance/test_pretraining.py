"""ALBERT and ELECTRA on WikiText, and going on from the hub's BERT. test_recipes.py has the laptop BERT."""

import pytest

from tests.acceptance.kitchen import cook_recipe, timed_run
from tests.project import Project

pytestmark = pytest.mark.acceptance


@pytest.mark.parametrize(("model", "baseline"), [("albert", "unigram"), ("electra", "original")])
def test_wikitext(real_data, tmp_path, model, baseline):
    project = cook_recipe(f"wikitext-{model}", real_data, tmp_path)
    scores = {(score.model, score.split, score.metric): score for score in project.scores()}
    for split in ("dev", "test"):
        assert scores[model, split, "loss"].high < scores[f"baseline-{baseline}", split, "loss"].low


def test_googles_bert_goes_on_from_what_it_knows(real_data, tmp_path):
    project = Project(tmp_path)
    documents = (real_data / "bert/sample_text.txt").read_text().split("\n\n")
    for name, part in (("train", documents[:-1]), ("dev", documents[-1:])):
        project.config["corpora"][name] = {"format": "text", "path": f"{name}.txt"}
        project.write(f"{name}.txt", "\n\n".join(part))
    model = {"model": "google-bert/bert-base-uncased", "train": "train", "dev": "dev", "preset": "base"}
    project.config["pretraining"] = {"m": model | {"steps": 1, "batch_size": 2, "shards": 1, "threads": 1}}
    scores = {(score.model, score.metric): score for score in timed_run(project, "bert-base").scores()}
    # Random weights would have a loss of 10.3.
    assert scores["bert", "loss"].value < 4
    assert project.receipt("pretraining/m/train")["hub"]["repository"] == model["model"]


def test_public_encoders_are_scored_trained_further_and_used_by_a_task(real_data, tmp_path):
    project = Project(tmp_path, "pretraining", "tasks")
    project.write("dev.txt", (real_data / "bert/sample_text.txt").read_text().split("\n\n")[-1])
    project.config["corpora"]["sample"] = {"format": "text", "path": "dev.txt"}
    sentences = {"model": "sentence-transformers/all-MiniLM-L6-v2", "new_heads": True, "train": "stories"}
    project.config["pretraining"] = {
        "roberta": {"model": "FacebookAI/roberta-base", "test": "sample"},
        "xlm": {"model": "FacebookAI/xlm-roberta-base", "test": "sample"},
        "mini": sentences | {"dev": "sample", "steps": 2, "batch_size": 4},
    }
    project.model("tasks").update(model="pretraining/roberta", steps=1, batch_size=2, seq_length=16, test=[])
    project.run()
    losses = {score.model: score.value for score in project.scores() if score.metric == "loss"}
    assert max(losses["roberta"], losses["xlm-roberta"]) < 3.5  # Random weights would have over 10.
    assert project.json("pretraining/mini/best/config.json")["hidden_dropout_prob"] == 0.1
    assert project.json("tasks/m/best/config.json")["model_type"] == "roberta"
    project.command("audit", "verify")
