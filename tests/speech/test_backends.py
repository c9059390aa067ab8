"""Which backend an entry gets, and what MindSpore is given for a GPU."""

import os
import shutil
import subprocess
import tarfile
from contextlib import chdir
from pathlib import Path

import pytest
import yaml

from corpusmill.core.environments.software import interpreter
from corpusmill.core.errors import UserError
from corpusmill.core.provenance.lineage import write_outline
from corpusmill.core.provenance.receipts import write_receipt
from corpusmill.core.steps.step import Results
from corpusmill.speech.model import backend_choice
from corpusmill.workflow.config.loading import check_config, load_config, resolved_text
from corpusmill.workflow.graph import Graph
from tests.clusters.cluster import program
from tests.project import CHECKOUT, Project

TRAIN = "speech/m/train"


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(backend_choice, "has_gpu", lambda: True)


@pytest.fixture
def released(tmp_path, gpu):
    """MindSpore has trained `m`, and the project is now on a machine with a GPU."""
    with tarfile.open(CHECKOUT / "tests/releases/29d0241.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    project = Project(tmp_path)
    project.config = yaml.safe_load((tmp_path / "config.yaml").read_text())
    del project.model("speech")["device"]
    return project


def loaded(project):
    with chdir(project.folder):
        return check_config(project.config, "config.yaml")


def environments(project):
    with chdir(project.folder):
        steps = Graph(loaded(project)).steps
    return {steps[name].environment for name in (TRAIN, "speech/m/listen/digits-test")} - {None}


@pytest.mark.parametrize(
    ("has_gpu", "cluster", "entry", "backend"),
    [
        (False, {}, {}, "mindspore"),
        (True, {}, {}, "torch"),
        (True, {}, {"device": "cpu"}, "mindspore"),
        (True, {}, {"backend": "mindspore"}, "mindspore"),
        (False, {}, {"precision": "bfloat16"}, "torch"),
        (False, {}, {"device": "gpu"}, "torch"),
        (False, {"gpu_partition": "a100"}, {}, "torch"),
        (False, {"gpu_partition": "a100", "device": "cpu"}, {}, "mindspore"),
    ],
)
def test_a_new_model_gets_a_backend_for_its_device(tmp_path, monkeypatch, has_gpu, cluster, entry, backend):
    monkeypatch.setattr(backend_choice, "has_gpu", lambda: has_gpu)
    project = Project(tmp_path, "speech")
    project.model("speech").update({"device": "auto"} | entry)
    project.config["cluster"] = cluster
    assert environments(project) == {backend}
    assert yaml.safe_load(resolved_text(loaded(project)))["speech"]["m"]["backend"] == backend


def test_mindspore_is_refused_bfloat16(tmp_path):
    project = Project(tmp_path, "speech")
    project.model("speech").update(backend="mindspore", precision="bfloat16")
    with pytest.raises(UserError, match=r"speech.m.precision: .* `backend: torch`"):
        loaded(project)


@pytest.mark.parametrize(
    ("removed", "backend"),
    [
        (["checkpoints/*"], "mindspore"),
        (["receipts/*"], "mindspore"),
        ([f"checkpoints/{TRAIN}", f"receipts/{TRAIN}.json"], "mindspore"),  # As if it had only been scored.
        (["receipts/*", f"checkpoints/{TRAIN}/*/step-*"], "torch"),  # It failed before its first leg.
    ],
)
def test_a_model_that_mindspore_began_stays_with_it(released, removed, backend):
    for path in [path for pattern in removed for path in released.results.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert environments(released) == {backend}


def test_entries_and_runs_that_share_mindspores_model_stay_with_it(released, monkeypatch):
    def trainers():
        with chdir(released.folder):
            graph = Graph(loaded(released))
        return graph, {
            (name, step.environment) for name, step in graph.steps.items() if step.stage == "train"
        }

    released.config["speech"]["copy"] = {"extends": "m"}
    released.config["experiments"] = {"e": {"of": "speech/m"}}
    with monkeypatch.context() as on_a_cpu:
        on_a_cpu.setattr(backend_choice, "has_gpu", lambda: False)
        graph, before = trainers()
    assert [graph.keepers[f"speech/{name}/train"] for name in ("copy", "e.m.seed-1")] == [TRAIN] * 2
    write_outline(Results(released.results), graph.steps, graph.keepers)
    assert trainers()[1] == before


def test_a_model_that_pytorch_began_stays_with_it_on_a_cpu(released):
    receipt = released.receipt(TRAIN)
    receipt["plan"]["environment"] = "torch"
    del receipt["seal"]
    write_receipt(released.results / f"receipts/{TRAIN}.json", receipt)
    released.model("speech")["device"] = "cpu"
    assert environments(released) == {"torch"}


def test_a_released_resolved_config_means_mindspore_wherever_it_is_replayed(released, tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("elsewhere")):
        file = released.results / "config.resolved.yaml"
        assert load_config([file], {"speech": {"m": {"device": "gpu"}}}).speech["m"].backend == "mindspore"


@pytest.mark.parametrize("release", [None, "12.4", "11.1"])
def test_mindspore_gets_a_cuda_home_whose_nvcc_reports_cuda_11(tmp_path, monkeypatch, release):
    monkeypatch.setenv("CORPUSMILL_PYTHON_MINDSPORE", shutil.which("sh"))
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    if release:
        program(tmp_path / "bin", "nvcc", f"#!/bin/sh\necho Cuda compilation tools, release {release}, V1\n")
    variables = os.environ | interpreter("mindspore", "gpu").variables
    said = subprocess.check_output([Path(variables["CUDA_HOME"], "bin/nvcc"), "--version"], text=True)
    assert f"release {'11.1' if release == '11.1' else '11.6'}," in said
    assert variables.get("LD_LIBRARY_PATH", "").endswith(f"{tmp_path}/lib64") == (release == "11.1")
    assert not interpreter("mindspore", "cpu").variables
