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
