"""Public translation models on a real GPU, through the launcher alone. `make gpu-test` runs these."""

import shutil

import pytest

from tests.kills import assert_a_kill_changes_no_bit
from tests.project import Project

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("shared_card")]
DEVICE = "gpu"
HOME = "translation/m/teacher-0"
ENTRY = {"src": "en", "trg": "de", "dev": "pairs-dev", "threads": 1, "beam_size": 2}


@pytest.fixture
def project(public_models, tmp_path):
    project = Project(tmp_path / "project", "translation")
    for name in ("opus", "nllb", "t5"):
        (project.folder / name).symlink_to(public_models[0] / name)
    return project


@pytest.mark.parametrize("model", ["opus", "nllb", "t5"])
def test_a_kill_changes_no_bit(project, model, capfd):
    tuning = {"train": "pairs", "steps": 8, "leg_steps": 2, "max_length": 40, "learning_rate": 0.002}
    project.config["translation"]["m"] = ENTRY | tuning | {"model": model, "device": DEVICE}
    assert_a_kill_changes_no_bit(project, HOME, capfd, DEVICE)


@pytest.mark.parametrize("model", ["opus", "t5"])
def test_translations_are_those_of_a_cpu(project, model, capsys):
    """Which engine takes the GPU depends on the CUDA libraries that the machine has."""
    step, found = f"{HOME}/predict/pairs-dev", []
    for device in ("cpu", DEVICE):
        shutil.rmtree(project.results, ignore_errors=True)
        project.config["translation"]["m"] = ENTRY | {"model": model, "device": device}
        project.build(step)
        receipt = project.receipt(step)
        assert receipt["ran_on"]["device"] == device
        found.append([row["hypothesis"] for row in project.rows(receipt["outputs"]["predictions"]["path"])])
    with capsys.disabled():
        print(f"\nOn the GPU, {receipt['engine']} translated.")
    assert found[0] == found[1]
    assert len({*found[0]}) > 1
