import shutil

import pytest
from filelock import FileLock

from tests.project import CHECKOUT, in_environment
from tests.tasks.suite import WORDS, suite


def _once(factory, worker_id, name, make):
    """A folder that the first test process to need it makes, and that all share."""
    base = factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / name
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            folder.mkdir()
            make(folder)
            (folder / "made").touch()
    assert (folder / "made").exists(), f"Making {name} failed; the first test that needed it says why."
    return folder


@pytest.fixture(scope="session")
def models(frameworks, tmp_path_factory, worker_id):
    program = CHECKOUT / "tests/tasks/make_models.py"
    return _once(
        tmp_path_factory, worker_id, "models", lambda to: in_environment("torch", program, to, *WORDS)
    )


@pytest.fixture(scope="session")
def every_task(models, tmp_path_factory, worker_id):
    """One run of the whole suite, with one worker. Not to be changed."""
    folder = _once(tmp_path_factory, worker_id, "every-task", lambda to: suite(to, models).run())
    project = suite(folder.with_name(f"every-task-{worker_id}"))
    project.folder, project.results = folder, folder / "results"
    return project


@pytest.fixture
def tasks(every_task, models, tmp_path):
    """A copy of `every_task` to change."""
    project = suite(tmp_path / "tasks", models)
    shutil.copytree(every_task.results, project.results)
    return project
