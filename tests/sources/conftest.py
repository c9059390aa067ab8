import pytest

from corpusmill.corpora.sources import transfer
from corpusmill.corpora.sources.addresses import MIRROR_VARIABLE
from tests.sources.server import Server


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CORPUSMILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv(MIRROR_VARIABLE, "")
    monkeypatch.setattr(transfer, "FIRST_PAUSE_SECONDS", 0)
    return tmp_path / "cache" / "downloads"


@pytest.fixture
def server(cache):
    yield (server := Server())
    server.stop()
