"""The recipes on real corpora, against their targets. Each prints what it measured."""

import time

import pytest
import yaml

from tests.project import CHECKOUT, Project

pytestmark = pytest.mark.acceptance


@pytest.fixture
def cook(real_data, tmp_path):
    def cook(recipe):
        project = Project(tmp_path)
        (tmp_path / "data").symlink_to(real_data)
        project.config = yaml.safe_load((CHECKOUT / f"recipes/{recipe}.yaml").read_text())
        started = time.monotonic()
        table = project.run().stdout
        seconds = time.monotonic() - started
        print(f"\n{recipe}: {seconds:.0f} s, where the target is 600\n{table}")
        return {(score.model, score.split, score.metric): score for score in project.scores()}

    return cook


def test_multi30k(cook):
    score = cook("multi30k")["teacher-0", "test", "chrf"]
    assert score.n == 1000
    assert score.value >= 46


def test_fsdd(cook):
    score = cook("fsdd")["jasper", "test", "wer"]
    assert score.n == 300
    assert score.value <= 5


def test_wikitext_and_mnli_from_it(cook):
    scores = cook("wikitext")
    assert scores["bert", "dev", "loss"].high < scores["baseline-unigram", "dev", "loss"].low
    assert scores["fine-tuned", "dev", "accuracy"].n == 1000


def test_mnli_from_minilm(cook):
    score = cook("mnli")["fine-tuned", "dev", "accuracy"]
    assert score.n == 1000
    assert score.value >= 57
