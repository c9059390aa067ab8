import shutil

import pytest
import yaml

from tests.project import Project
from tests.sharing import made_once

TIDY = """from words import SHORTEST

def tidy(record):
    return record if len(str(record)) > SHORTEST else "short"
"""


@pytest.fixture(scope="session")
def shared_work(frameworks, tmp_path_factory, worker_id):
    """`twin` links to all of `m` but its scores. The run `same` shares too, and `broken` failed."""

    def run(folder):
        project = Project(folder, "translation")
        project.write("my code/tidy 100%.py", TIDY)
        project.write("my code/words.py", "SHORTEST = 90\n")
        project.config["corpora"]["tidy"] = {"from": "pairs", "apply": "my code/tidy 100%.py:tidy"}
        project.config["corpora"]["few"] = {"from": "pairs-test", "sample": 10}
        project.model("translation").update(
            train=["tidy"], test=["few"], steps=20, leg_steps=20, max_ratio=2.5
        )
        project.config["translation"]["twin"] = {"extends": "m"}
        variants = {"same": None, "broken": {"learning_rate": 1e9}, "slow": {"learning_rate": 0.001}}
        project.config["experiments"] = {"rate": {"of": "translation/m", "variants": variants}}
        project.run(succeeds=False)

    return made_once(tmp_path_factory, worker_id, "shared-work", run)[0]


@pytest.fixture
def sharing(shared_work, tmp_path):
    project = Project(shutil.copytree(shared_work, tmp_path / "author"))
    project.config = yaml.safe_load((project.folder / "config.yaml").read_text())
    return project
