"""Marian and TensorFlow on a real GPU, and a trial of all four families. `make gpu-test` runs these."""

import re

import pytest

from tests.audit.tampering import audit
from tests.kills import assert_a_kill_changes_no_bit, legs_on
from tests.project import TRAINERS, Project

pytestmark = pytest.mark.gpu
DEVICE = "gpu"


def on_the_gpu(folder, *families, **settings):
    project = Project(folder, *families)
    for family in families:
        project.model(family).update(device=DEVICE, **settings)
    return project


def test_all_four_families_pass_a_trial_and_then_learn_and_replay(frameworks, tmp_path):
    project = on_the_gpu(tmp_path, *TRAINERS)
    tried = project.command("trial", "--cores", "2").stdout
    assert len(re.findall(f"passed +{DEVICE.upper()}: ", tried)) == len(TRAINERS)
    project.run()
    for home in TRAINERS.values():
        legs = legs_on(DEVICE, project, home)
        assert legs[-1]["loss"] < legs[0]["first_loss"]
    assert audit(project, "replay", "--legs", "1")["agrees"]


@pytest.mark.parametrize(("model_type", "precision"), [("bert", "auto"), ("electra", "float32")])
def test_a_kill_changes_no_bit_of_an_encoder(frameworks, tmp_path, model_type, precision, capfd):
    project = on_the_gpu(tmp_path, "pretraining", model_type=model_type, precision=precision)
    assert_a_kill_changes_no_bit(project, "pretraining/m", capfd, DEVICE)


def test_marian_fits_its_batches_and_decodes_in_half_precision_as_in_full(frameworks, tmp_path):
    project = on_the_gpu(tmp_path, "translation", batch_size="fit", max_length=30, maxi_batch=1)
    half = {"extends": "m", "decode_precision": "auto", "decode_batch_tokens": 500}
    project.config["translation"]["half"] = half
    project.run()
    plain, mixed = (project.scores(f"translation/{name}/scores.tsv")[0] for name in ("m", "half"))
    assert plain.low <= mixed.value <= plain.high
