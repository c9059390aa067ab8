"""What is made of a driver, its cards and a toolkit, each played by a script."""

import os
import re

import pytest

from corpusmill.core import machine
from corpusmill.core.environments import compiling, cuda, venvs
from corpusmill.core.environments.software import interpreter
from corpusmill.core.errors import UserError
from corpusmill.workflow.preparation import Need, locks
from tests.clusters.cluster import program

NVIDIA_SMI = """#!/bin/sh
case "$1" in
  --list-gpus) echo 'GPU 0: Toy (UUID: GPU-aaaa)'; echo 'GPU 1: Toy (UUID: GPU-bbbb)';;
  *compute_cap) [ {driver} -ge 510 ] || exit 2
    echo 'GPU-aaaa, First, {driver}.54.03, 9.0'; echo 'GPU-bbbb, Second, {driver}.54.03, {capability}';;
  *) echo 'GPU-aaaa, First, {driver}.54.03';;
esac
"""


@pytest.fixture
def node(tmp_path, monkeypatch):
    def forget():
        for cached in (machine.visible_gpus, machine.describe_gpus, venvs.choose_lock):
            cached.cache_clear()

    def node(driver, capability=8.0, built=()):
        program(tmp_path, "nvidia-smi", NVIDIA_SMI.format(driver=driver, capability=capability))
        for lock in (venvs.Lock(name, 0) for name in built):
            program(lock.python.parent, "python", "")
            (lock.folder / venvs.READY).touch()
        forget()

    monkeypatch.setattr(cuda, "platform_name", lambda: "linux-x86_64")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("CORPUSMILL_CACHE", str(tmp_path / "cache"))
    for name in ("CUDA_VISIBLE_DEVICES", "CUDA_CACHE_PATH", "CUDA_CACHE_MAXSIZE", cuda.CHOICE):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(venvs, "_resolves", lambda lock: True)
    yield node
    forget()


@pytest.mark.parametrize(
    ("driver", "capability", "built", "lock"),
    [
        (580, 8.0, [], "torch"),
        (580, "[N/A]", [], "torch"),
        (575, 8.0, [], "torch-cuda12"),
        (580, 7.0, [], "torch-cuda12"),
        (535, 8.0, ["torch"], "torch-cuda12"),
        (580, 8.0, ["torch-cuda12"], "torch-cuda12"),  # The node may be offline.
        (580, 8.0, ["torch", "torch-cuda12"], "torch"),
    ],
)
def test_pytorchs_build_follows_the_driver_and_the_cards(node, driver, capability, built, lock):
    node(driver, capability, built)
    assert venvs.choose_lock("torch", "gpu").name == lock


def test_a_machine_that_suits_no_build_is_told_why(node, monkeypatch):
    node(470)
    with pytest.raises(UserError, match=r"CUDA 12 needs driver 525, and .* has 470.*CORPUSMILL_PYTHON_TORCH"):
        venvs.choose_lock("torch", "gpu")
    node(580, 6.0)
    assert "needs compute capability 7.0, and the Second has 6.0" in venvs.unsuited("torch")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    node(580, 6.0)
    assert venvs.unsuited("torch") is None


@pytest.mark.parametrize(("choice", "lock"), [("", "torch-cuda12"), ("13", "torch")])
@pytest.mark.parametrize("driver", [470, 580])
def test_a_login_nodes_own_cards_play_no_part(node, monkeypatch, driver, choice, lock):
    node(driver)
    monkeypatch.setenv(cuda.CHOICE, choice)
    wanted = [Need("torch", device, 1, "queued") for device in ("gpu", "cpu")]
    assert [each.name for each in locks(wanted)] == [lock]


def test_an_unknown_choice_of_cuda_is_refused(node, monkeypatch):
    monkeypatch.setenv(cuda.CHOICE, "11")
    with pytest.raises(UserError, match=r"CORPUSMILL_CUDA is 11\. Set it to 12 or 13"):
        venvs.choose_lock("torch", "gpu", queued=True)


def test_the_two_locks_differ_in_pytorch_and_cuda_alone():
    new, old = (
        set(re.findall(r"^[\w.-]+==[\w.]+", venvs.Lock(name, 0).file.read_text(), re.MULTILINE))
        for name in ("torch", "torch-cuda12")
    )
    assert all(re.match("torch|triton|nvidia-|cuda-", pin) for pin in old - new)
    for pins, version in ((new, 13), (old, 12)):
        assert any(re.match(rf"nvidia-cuda-runtime(-cu12)?=={version}\.", pin) for pin in pins)


def test_jobs_on_a_gpu_share_their_compiled_kernels(node, tmp_path, monkeypatch):
    node(580, built=["torch"])
    kept = {"CUDA_CACHE_PATH": str(tmp_path / "cache/kernels"), "CUDA_CACHE_MAXSIZE": str(2**32)}
    assert (interpreter("torch", "gpu").variables, interpreter("torch", "cpu").variables) == (kept, {})
    monkeypatch.setenv("CUDA_CACHE_PATH", "/scratch/mine")
    assert interpreter("torch", "gpu").variables["CUDA_CACHE_PATH"] == "/scratch/mine"


def test_horovod_is_compiled_by_cuda_12_alone(tmp_path, monkeypatch):
    def toolkit(folder, release):
        said = f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V{release}.1'\n"
        return program(tmp_path / folder / "bin", "nvcc", said).parents[1]

    monkeypatch.setattr(compiling, "TOOLKITS", tmp_path)
    for name in ("CUDA_HOME", "HOROVOD_CUDA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str((newer := toolkit("newer", "13.0")) / "bin"))
    with pytest.raises(UserError, match=r"nvcc of CUDA 12, and \S+/newer/bin/nvcc is release 13.0"):
        compiling.cuda_home()
    right = toolkit("cuda-12.4", "12.4")
    variables = compiling.horovod_variables(tmp_path, for_gpu=True)
    assert (variables["HOROVOD_CUDA_HOME"], variables["PATH"]) == (str(right), f"{right}/bin:{newer}/bin")
    monkeypatch.setenv("HOROVOD_CUDA_HOME", str(newer))
    with pytest.raises(UserError, match="is release 13"):
        compiling.cuda_home()
