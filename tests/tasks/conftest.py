import shutil

import pytest

from tests.project import CHECKOUT, in_environment
from tests.sharing import made_once
from tests.tasks.suite import WORDS, suite


@pytest.fixture(scope="session")
def models(frameworks, tmp_path_factory, worker_id):
    program = CHECKOUT / "tests/tasks/make_models.py"
    folder, _ = made_once(
        tmp_path_factory, worker_id, "models", lambda to: in_environment("torch", program, to, *WORDS)
    )
    return folder


@pytest.fixture(scope="session")
def every_task(models, tmp_path_factory, worker_id):
    """One run of the whole suite, with one worker. Not to be changed."""
    folder, _ = made_once(tmp_path_factory, worker_id, "every-task", lambda to: suite(to, models).run())
    project = suite(folder.with_name(f"every-task-{worker_id}"))
    project.folder, project.results = folder, folder / "results"
    return project


@pytest.fixture
def tasks(every_task, models, tmp_path):
    """A copy of `every_task` to change."""
    project = suite(tmp_path / "tasks", models)
    shutil.copytree(every_task.results, project.results)
    return project
