import shutil

import pytest

from tests.sharing import made_once
from tests.translation.projects import chain_project


@pytest.fixture(scope="session")
def chain(frameworks, tmp_path_factory, worker_id):
    """One unbroken run of the tiny chain, shared by every test process. Not to be changed."""
    folder, output = made_once(
        tmp_path_factory, worker_id, "chain {a} $HOME 'é'", lambda to: chain_project(to).run().stdout
    )
    project = chain_project(folder)
    project.output = output
    return project


@pytest.fixture
def moved_chain(chain, tmp_path):
    """A copy of `chain` to change."""
    return chain_project(shutil.copytree(chain.folder, tmp_path / "moved"))
