import json
import shutil

import pytest

from tests.project import CHECKOUT, Project, in_environment
from tests.sharing import made_once
from tests.translation.projects import chain_project
from tests.translation.public_models import WORDINGS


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


@pytest.fixture(scope="session")
def public_models(frameworks, tmp_path_factory, worker_id):
    """A folder with a tiny model of each class, and what the probe saw of them. Not to be changed."""

    def make(folder):
        Project(folder, "translation")
        asked = json.dumps([each[:3] for each in WORDINGS])
        probe = CHECKOUT / "tests/translation/probe_public_models.py"
        return json.dumps(in_environment("torch", probe, folder, asked))

    folder, seen = made_once(tmp_path_factory, worker_id, "public-translators", make)
    return folder, json.loads(seen)
