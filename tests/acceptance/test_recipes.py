"""The recipes on real corpora, against their targets. Each prints what it measured."""

import pytest

from tests.acceptance.kitchen import cook_recipe, summary

pytestmark = pytest.mark.acceptance


@pytest.fixture
def cook(real_data, tmp_path):
    def cook(recipe):
        project = cook_recipe(recipe, real_data, tmp_path)
        return {(score.model, score.split, score.metric): score for score in project.scores()}

    return cook


def test_multi30k(cook):
    score = cook("multi30k")["teacher-0", "test", "chrf"]
    assert score.n == 1000
    assert score.value >= 46


def test_cleaning_a_noised_multi30k_helps(real_data, tmp_path):
    project = cook_recipe("multi30k-cleaning", real_data, tmp_path)
    cleaned = summary(project, "cleaning", "chrf")["cleaned"]
    assert cleaned["seeds"] == "3"
    assert float(cleaned["low"]) > 10
    assert float(cleaned["p"]) < 0.01
    project.command("audit", "export", "-o", "paper.zip")
    (tmp_path / "data").unlink()
    project.command("audit", "verify", "paper.zip")


def test_fsdd(cook):
    score = cook("fsdd")["jasper", "test", "wer"]
    assert score.n == 300
    assert score.value <= 3


def test_wikitext_and_mnli_from_it(cook):
    scores = cook("wikitext")
    assert scores["bert", "dev", "loss"].high < scores["baseline-unigram", "dev", "loss"].low
    assert scores["fine-tuned", "dev", "accuracy"].n == 1000


def test_mnli_from_minilm(cook):
    score = cook("mnli")["fine-tuned", "dev", "accuracy"]
    assert score.n == 1000
    assert score.value >= 57
