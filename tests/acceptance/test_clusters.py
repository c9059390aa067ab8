"""What takes too long for `make test`: the demo on Slurm, a real time limit, conda and the GPU locks."""

import re
import shutil
import subprocess

import pytest

from corpusmill.core.environments import venvs
from corpusmill.core.home import WORKFLOW
from tests.clusters.cluster import PROFILE
from tests.clusters.conftest import cluster, slurm_folder  # noqa: F401
from tests.clusters.test_software import run_offline
from tests.project import TRAINERS, Project

pytestmark = pytest.mark.acceptance


def test_the_demo_gives_the_same_bytes_on_slurm_as_offline_on_one_machine(cluster, tmp_path):  # noqa: F811
    here, there = Project(tmp_path / "here"), Project(tmp_path / "there")
    for project in (here, there):
        project.save_config = lambda: None
        project.command("init")
    here.command("prepare")
    assert (done := run_offline(here)).returncode == 0, done.stderr
    there.command("run", *PROFILE, timeout=3600)
    models = [path.relative_to(here.results) for path in here.results.glob("[!c]*/**/best")]
    assert len(models) == 4 + 6
    for best in models:
        assert there.digests(best) == here.digests(best)
    assert (there.results / "scores.tsv").read_bytes() == (here.results / "scores.tsv").read_bytes()
    assert set(cluster.states()) == {"COMPLETED"}


def test_a_leg_that_cannot_fit_in_the_partitions_minute_is_reported(cluster, tmp_path):  # noqa: F811
    project = Project(tmp_path, "translation")
    project.model("translation").update(steps=10_000, leg_steps=10_000, batch_size=4, dim=256, ffn_dim=1024)
    project.config["cluster"] = {"partition": "short"}
    output = project.run("translation", *PROFILE, succeeds=False).stderr
    assert "updates into a leg of 10,000. A leg must fit in one job" in output
    assert cluster.states() == ["TIMEOUT", "TIMEOUT"]
    assert (
        "At this pace a leg takes"
        in (project.results / f"logs/{TRAINERS['translation']}/train.warning").read_text()
    )


def test_conda_gives_the_same_model_from_the_same_lock(frameworks, tmp_path):
    if not shutil.which("conda"):
        pytest.skip("conda is not on PATH")
    plain, on_conda = (Project(tmp_path / name, "translation") for name in ("plain", "conda"))
    step, best = (f"{TRAINERS['translation']}/{name}" for name in ("train", "best"))
    plain.build(step)
    env = {"CORPUSMILL_CACHE": str(tmp_path / "unused")}
    on_conda.command("prepare", "--sdm", "conda", env=env)
    assert list(on_conda.folder.glob(".snakemake/conda/*/corpusmill/marian-*/ready"))
    assert (done := run_offline(on_conda, f"results/{best}", "--sdm", "conda", env=env)).returncode == 0, (
        done.stderr
    )
    assert not (tmp_path / "unused").exists()
    assert on_conda.receipt(step)["ran_on"]["lock"] == plain.receipt(step)["ran_on"]["lock"]
    assert on_conda.digests(best) == plain.digests(best)


def test_conda_can_bring_mindspores_cuda_libraries():
    if not shutil.which("conda"):
        pytest.skip("conda is not on PATH")
    command = [
        "conda",
        "env",
        "create",
        "--dry-run",
        "--name",
        "trial",
        "--file",
        WORKFLOW / "envs/mindspore-gpu.yaml",
    ]
    solved = subprocess.check_output(command, text=True)
    assert re.search(r"cudatoolkit(==|-)11\.6", solved) and re.search(r"cudnn(==|-)8\.", solved)


@pytest.mark.parametrize(
    ("environment", "workers"),
    [("marian", 1), ("mindspore", 1), ("tensorflow", 1), ("tensorflow", 2), ("torch", 1)],
)
def test_each_gpu_lock_resolves(frameworks, environment, workers):
    assert venvs._resolves(venvs.choose_lock(environment, "gpu", workers))
