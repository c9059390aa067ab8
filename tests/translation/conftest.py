import shutil

import pytest
from filelock import FileLock

from tests.translation.projects import chain_project


@pytest.fixture(scope="session")
def chain(frameworks, tmp_path_factory, worker_id):
    """One unbroken run of the tiny chain, shared by every test process. Not to be changed."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent
    folder, output = shared / "chain {a} $HOME 'é'", shared / "chain.out"
    with FileLock(shared / "chain.lock"):
        is_first = not folder.exists()
        project = chain_project(folder)
        if is_first:
            output.write_text(project.run().stdout)
    assert output.exists(), "The shared run failed; the first test that needed it says why."
    project.output = output.read_text()
    return project


@pytest.fixture
def moved_chain(chain, tmp_path):
    """A copy of `chain` to change."""
    return chain_project(shutil.copytree(chain.folder, tmp_path / "moved"))
