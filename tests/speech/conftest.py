import pytest

from tests.project import CHECKOUT, in_environment
from tests.sharing import made_once


@pytest.fixture(scope="session")
def speech_models(frameworks, tmp_path_factory, worker_id):
    program = CHECKOUT / "tests/speech/make_public_models.py"
    folder, _ = made_once(
        tmp_path_factory, worker_id, "speech-models", lambda to: in_environment("torch", program, to)
    )
    return folder
