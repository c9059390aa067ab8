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
    with FileLock(shared / "trained.lock"):
        folder = shared / "trained {a} $HOME 'é'"
        if not (shared / "trained.out").exists():
            (shared / "trained.out").write_text("".join(_output(Project(folder, *TRAINERS).run())))
        project = Project(shared / "described", *TRAINERS)
    project.folder, project.results = folder, folder / "results"
    project.output = (shared / "trained.out").read_text()
    return project


def _output(done):
    return done.stderr, done.stdout


@pytest.fixture
def finished(trained, tmp_path):
    """A copy of `trained` to change: the project, moved to another folder."""
    project = Project(tmp_path / "moved", *TRAINERS)
    shutil.copytree(trained.folder, project.folder, dirs_exist_ok=True)
    return project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
