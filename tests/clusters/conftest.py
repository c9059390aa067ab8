import shutil
import tempfile
from pathlib import Path

import pytest

from tests.clusters import slurm
from tests.clusters.cluster import Cluster


@pytest.fixture(scope="session")
def slurm_folder(frameworks):
    """Each test process has a Slurm of its own."""
    if problem := slurm.obstacle():
        pytest.skip(problem)
    folder = Path(tempfile.mkdtemp(prefix="slurm-", dir="/tmp"))
    try:
        slurm.start(folder)
        yield folder
    finally:
        slurm.stop(folder)
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def cluster(slurm_folder, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", slurm.variables(slurm_folder)["SLURM_CONF"])
    found = Cluster(slurm_folder)
    yield found
    found.close()
