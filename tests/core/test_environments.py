"""Real uv, on a wheelhouse of one small wheel."""

import hashlib
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from corpusmill.core.environments import venvs
from corpusmill.core.environments.pip_settings import pip_settings, uv_variables
from corpusmill.core.environments.venvs import Lock, choose_lock, ensure, refuse_if_damaged
from corpusmill.core.errors import UserError
from corpusmill.core.io.files import remove
from tests.runs.small_disk import files_up_to


@pytest.fixture
def wheelhouse(tmp_path, monkeypatch):
    """The lock `toy` can be built, and `absent` cannot."""
    (tmp_path / "envs").mkdir()
    wheel = tmp_path / "toy-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("toy.py", "NAME = 'toy'")
        archive.writestr("toy-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1.0\n")
        archive.writestr("toy-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("toy-1.0.dist-info/RECORD", "toy.py,,12\n")
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    (tmp_path / "envs/toy.lock").write_text(f"toy==1.0 --hash=sha256:{digest}\n")
    (tmp_path / "envs/absent.lock").write_text(f"toy==1.0+cpu --hash=sha256:{digest}\n")
    monkeypatch.setattr(venvs, "WORKFLOW", tmp_path)
    monkeypatch.setenv("CORPUSMILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    pip_settings.cache_clear()
    yield tmp_path
    pip_settings.cache_clear()
    choose_lock.cache_clear()


def test_racing_jobs_build_a_python_311_environment_once_and_say_its_size(wheelhouse, capsys):
    with ThreadPoolExecutor(2) as pool:
        (python,) = set(pool.map(ensure, [Lock("toy", 7)] * 2))
    probe = "import sys, toy; print(toy.NAME, *sys.version_info[:2])"
    assert subprocess.check_output([python, "-c", probe], text=True) == "toy 3 11\n"
    assert capsys.readouterr().err.count("about 7 MB to download") == 1


def test_a_half_built_environment_is_built_again(wheelhouse):
    lock = Lock("toy", 1)
    (lock.folder / "bin").mkdir(parents=True)
    lock.python.write_text("left by a kill")
    assert subprocess.call([ensure(lock), "-c", "import toy"]) == 0


@pytest.mark.parametrize("lost", ["toy.py", "toy-1.0.dist-info"])
def test_an_environment_that_has_lost_a_file_is_named_and_built_again(wheelhouse, lost):
    ensure(lock := Lock("toy", 1))
    refuse_if_damaged(lock)
    remove(lock.folder / "lib/python3.11/site-packages" / lost)
    with pytest.raises(UserError, match=r"lacks (toy.py|the package toy)\. Run again"):
        refuse_if_damaged(lock)
    assert not lock.built
    assert subprocess.call([ensure(lock), "-c", "import toy"]) == 0


def test_a_build_without_room_says_so_and_is_not_taken_for_whole(wheelhouse, capsys):
    pip_settings()
    with files_up_to(100), pytest.raises(UserError, match=r"File too large\. Make room there"):
        ensure(Lock("toy", 1))
    assert subprocess.call([ensure(Lock("toy", 1)), "-c", "import toy"]) == 0


def test_a_package_that_differs_from_the_lock_is_refused(wheelhouse):
    (wheelhouse / "envs/toy.lock").write_text(f"toy==1.0 --hash=sha256:{'0' * 64}\n")
    with pytest.raises(UserError, match=r"(?s)could not be built.*Hash mismatch"):
        ensure(Lock("toy", 1))
    assert not Lock("toy", 1).folder.exists()


@pytest.mark.parametrize("order", [["absent", "toy"], ["toy", "absent"]])
def test_a_lock_whose_packages_cannot_be_had_gives_way(wheelhouse, monkeypatch, order):
    catalogue = {"play": {"cpu": order, "download_mb": {"absent": 1, "toy": 1}}}
    monkeypatch.setattr(venvs, "_catalogue", lambda: catalogue)
    assert choose_lock("play", "cpu").name == "toy"


def test_pips_indexes_reach_uv(monkeypatch):
    for name in ("UV_DEFAULT_INDEX", "UV_FIND_LINKS"):
        monkeypatch.delenv(name, raising=False)
    variables = uv_variables({"index-url": "file:///mirror", "find-links": "/a\n/b"})
    assert (variables["UV_DEFAULT_INDEX"], variables["UV_FIND_LINKS"]) == ("file:///mirror", "/a,/b")
