import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from corpusmill.core.environments import unavailable
from tests.project import TRAINERS, Project

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
# The test processes share the cores, so a thread that has nothing to do must not spin.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

ENVIRONMENTS = ("marian", "mindspore", "tensorflow", "torch")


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
def trained(frameworks, tmp_path_factory, worker_id):
    """One unbroken run of all four tiny models, shared by every test process. Not to be changed."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent
    folder, output = shared / "trained {a} $HOME 'é'", shared / "trained.out"
    with FileLock(shared / "trained.lock"):
        if not folder.exists():
            done = Project(folder, *TRAINERS).run()
            output.write_text(done.stderr + done.stdout)
    assert output.exists(), "The shared run failed; the first test that needed it says why."
    project = Project(folder)
    project.output = output.read_text()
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
