"""Jasper on continuous speech, and at its published sizes."""

import math
import shutil

import pytest

from corpusmill.speech.model.folders import check_folder
from tests.acceptance.kitchen import cook_recipe
from tests.project import Project

pytestmark = pytest.mark.acceptance


def test_an4(real_data, tmp_path):
    scores = cook_recipe("an4", real_data, tmp_path).scores()
    wer = {score.model: score for score in scores if (score.split, score.metric) == ("test", "wer")}
    assert wer["jasper"].n == 130
    assert wer["jasper-lm"].value <= min(25, wer["jasper"].value)


@pytest.mark.parametrize(("preset", "parameters"), [("5x3", 110e6), ("full-v1", 333e6), ("full", 333e6)])
def test_a_published_size_makes_an_update(frameworks, tmp_path, preset, parameters):
    project = Project(tmp_path, "speech")
    project.write("data/dev.jsonl", (tmp_path / "data/dev.jsonl").read_text().splitlines()[0])
    brief = {"steps": 1, "batch_size": 2, "shards": 1, "threads": 2}
    project.config["speech"]["m"] = {"preset": preset, "train": "digits", "dev": "digits-dev"} | brief
    project.build("speech/m/train")
    receipt, shapes = (
        project.receipt("speech/m/train"),
        check_folder(project.results / "speech/m/best").weight_shapes(),
    )
    shutil.rmtree(project.results)  # Several gigabytes.

    count = sum(math.prod(shape) for name, shape in shapes.items() if "moving" not in name)
    print(f"\n{preset}: {count:,} parameters, {receipt['seconds']:.0f} s, {receipt['peak_memory_mb']:,} MB")
    assert count == pytest.approx(parameters, rel=0.005)
    assert receipt["counts"]["steps"] == 1
    assert 0 < receipt["legs"][0]["loss"] < 100
