"""Public speech models on a real GPU, through the launcher alone. `make gpu-test` runs these."""

import shutil

import pytest

from tests.kills import assert_a_kill_changes_no_bit
from tests.project import Project

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("shared_card")]
DEVICE = "gpu"
TUNING = {"train": "digits", "dev": "digits-dev", "steps": 8, "leg_steps": 2, "learning_rate": 0.001}


@pytest.fixture
def project(speech_models, tmp_path):
    project = Project(tmp_path / "project", "speech")
    shutil.copytree(speech_models, project.folder / "models")
    return project


@pytest.mark.parametrize("model", ["wav2vec2", "wavlm", "conformer", "w2v-bert", "hubert", "whisper"])
def test_a_kill_changes_no_bit(project, model, capfd):
    project.config["speech"]["m"] = TUNING | {"model": f"models/{model}", "device": DEVICE, "threads": 1}
    assert_a_kill_changes_no_bit(project, "speech/m", capfd, DEVICE)


@pytest.mark.parametrize("model", ["wav2vec2", "whisper"])
def test_transcripts_are_those_of_a_cpu(project, model):
    entry = {"model": f"models/{model}", "test": "digits-dev", "threads": 1}
    found = []
    for device in (DEVICE, "cpu"):
        shutil.rmtree(project.results, ignore_errors=True)
        project.config["speech"]["m"] = entry | {"device": device}
        project.build("speech/m/score")
        assert project.receipt("speech/m/write/digits-dev")["ran_on"]["device"] == device
        found.append([row["transcript"] for row in project.rows("speech/m/predictions/digits-dev.jsonl")])
    assert found[0] == found[1]
    assert len({*found[0]}) > 1
