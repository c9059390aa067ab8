import os
import shutil
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

from corpusmill.core.environments.venvs import unavailable
from tests.project import TRAINERS, Project
from tests.sharing import made_once
from tests.sources.mock_hub import Hub

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
# The test processes share the cores, so a thread that has nothing to do must not spin.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# Thousands of processes would each compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

ENVIRONMENTS = ("marian", "mindspore", "tensorflow", "torch")
WHOLE_COMMANDS = ("tests/cli/", "tests/clusters/", "tests/runs/", "tests/sources/test_runs.py")


def pytest_itemcollected(item):
    if "frameworks" in item.fixturenames or item.nodeid.startswith(WHOLE_COMMANDS):
        item.add_marker("slow")


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("CORPUSMILL_TEST_DATA")):
        pytest.skip("CORPUSMILL_TEST_DATA does not name a folder of real corpora")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def frameworks():
    if problem := next(filter(None, map(unavailable, ENVIRONMENTS)), None):
        pytest.skip(problem)


@pytest.fixture(scope="session")
def prepared(tmp_path_factory, worker_id):
    """The data of all four tiny models, which needs no framework. Not to be changed."""
    folder, _ = made_once(
        tmp_path_factory, worker_id, "prepared", lambda to: Project(to, *TRAINERS).build_data()
    )
    project = Project(folder)
    project.config = yaml.safe_load((folder / "config.yaml").read_text())
    return project


@pytest.fixture(scope="session")
def trained(frameworks, tmp_path_factory, worker_id):
    """One unbroken run of all four tiny models, shared by every test process. Not to be changed."""

    def run(folder):
        done = Project(folder, *TRAINERS).run()
        return done.stderr + done.stdout

    folder, output = made_once(tmp_path_factory, worker_id, "trained {a} $HOME 'é'", run)
    project = Project(folder)
    project.output = output
    return project


@pytest.fixture
def finished(trained, tmp_path):
    """A copy of `trained` to change: the project, moved to another folder."""
    project = Project(tmp_path / "moved", *TRAINERS)
    shutil.copytree(trained.folder, project.folder, dirs_exist_ok=True)
    return project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def shared_card(tmp_path, monkeypatch):
    """With locks of its own, a test does not wait for the GPU that another test has."""
    monkeypatch.setenv("CORPUSMILL_GPU_LOCKS", str(tmp_path))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It stands in for the Hugging Face hub, and the user's cache of models is empty."""
    (hub := Hub()).serve(monkeypatch, tmp_path / "huggingface")
    yield hub
    hub.stop()
