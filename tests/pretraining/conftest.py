import json

import pytest

from tests.project import CHECKOUT, in_environment
from tests.sharing import made_once


@pytest.fixture(scope="session")
def probed(frameworks, tmp_path_factory, worker_id):
    """The folder of a toy export of each type, and what TensorFlow and PyTorch saw of them."""

    def probe(folder):
        ours = in_environment("tensorflow", CHECKOUT / "tests/pretraining/probe_models.py", folder)
        oracle = CHECKOUT / "tests/pretraining/oracle_models.py"
        return json.dumps(ours | in_environment("torch", oracle, folder, "Thé Queens 最"))

    folder, seen = made_once(tmp_path_factory, worker_id, "encoders", probe)
    return folder, json.loads(seen)
