"""The processes of one step, and the command that starts them."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from corpusmill.core.workers.network import LOOPBACK

RANK = "CORPUSMILL_RANK"
INTERFACE_VARIABLES = ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME", "HOROVOD_GLOO_IFACE")


@dataclass(frozen=True)
class Team:
    environment: str | None
    workers: int
    nodes: int

    @classmethod
    def of(cls, order: dict[str, Any]) -> Self:
        plan = order["plan"]
        return cls(plan["environment"], plan.get("workers", 1), order["ran_on"].get("nodes", 1))

    @property
    def per_node(self) -> int:
        return self.workers // self.nodes

    def command(self, python: Path, script: Path, staging: Path) -> list[str]:
        """Runs `script` once per worker."""
        if self.workers == 1:
            return [str(python), "-P", str(script), str(staging)]
        if self.nodes > 1 or self.environment != "torch":
            launcher = "horovodrun" if self.environment == "tensorflow" else "msrun"
            return _module(python, "srun" if self.nodes > 1 else launcher, script, staging)
        # torchrun's usual meeting place is a port that is open to the whole network. A file is not.
        return [
            *(str(python), "-P", "-m", "torch.distributed.run", f"--nproc-per-node={self.workers}"),
            *("--rdzv-backend=c10d", "--rdzv-conf=store_type=file", f"--rdzv-endpoint={staging / 'meeting'}"),
            *(f"--local-addr={LOOPBACK}", "--no-python", *_module(python, "rank", script, staging)),
        ]

    def variables(self) -> dict[str, str]:
        """Those that keep the traffic of workers on one machine inside it."""
        if self.workers == 1 or self.nodes > 1:
            return {}
        sockets = dict.fromkeys(INTERFACE_VARIABLES, "lo0" if sys.platform == "darwin" else "lo")
        return sockets | {"TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1", "MS_WORKER_IP": LOOPBACK}


def rank_command() -> list[str]:
    """For a launcher of this package: one worker, on the launcher's own script and staging folder."""
    return _module(Path(sys.executable), "rank", *map(Path, sys.argv[1:3]))


def _module(python: Path, name: str, *arguments: Path) -> list[str]:
    return [str(python), "-P", "-m", f"{__package__}.{name}", *map(str, arguments)]
