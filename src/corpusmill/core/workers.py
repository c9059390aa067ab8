"""Data-parallel workers: each framework's own launcher, and what ties its processes to the step."""

import fcntl
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LIFELINE = "lifeline"
RANK_VARIABLES = {"torch": "RANK"}


def command(environment: str | None, python: Path, workers: int, script: Path, staging: Path) -> list[str]:
    """The command that runs `script` once per worker."""
    plain = [str(python), "-P", str(script), str(staging)]
    if workers == 1:
        return plain
    assert environment == "torch"
    # torchrun's usual meeting place is a port that is open to the whole network. A file is not.
    meeting = ["--rdzv-backend=c10d", "--rdzv-conf=store_type=file", f"--rdzv-endpoint={staging / 'meeting'}"]
    torchrun = [str(python), "-P", "-m", "torch.distributed.run", f"--nproc-per-node={workers}"]
    return [*torchrun, *meeting, "--local-addr=127.0.0.1", "--no-python", *plain]


def variables(workers: int) -> dict[str, str]:
    """Those that keep the workers' traffic on this machine."""
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    sockets = {"GLOO_SOCKET_IFNAME": loopback, "NCCL_SOCKET_IFNAME": loopback}
    return sockets | {"TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"} if workers > 1 else {}


def rank(environment: str, workers: int) -> int:
    return int(os.environ[RANK_VARIABLES[environment]]) if workers > 1 else 0


@contextmanager
def lifeline(staging: Path) -> Iterator[None]:
    """A lock that the step's launcher holds for as long as it lives."""
    with (staging / LIFELINE).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def end_with_launcher(staging: Path) -> None:
    """A framework's launcher starts workers in sessions of their own, which a kill of the run would miss."""
    file = (staging / LIFELINE).open()

    def wait() -> None:
        fcntl.flock(file, fcntl.LOCK_SH)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
