"""One of several workers: learn its place, whatever started it, and run the step's script."""

import os
import platform
import runpy
import sys
from contextlib import suppress
from pathlib import Path

from corpusmill.core.io.files import read_json, write_text
from corpusmill.core.steps.processes import die_with_parent
from corpusmill.core.workers.network import interface_of, own_address
from corpusmill.core.workers.team import INTERFACE_VARIABLES, RANK, Team

RANK_VARIABLES = {"torch": "RANK", "tensorflow": "HOROVOD_RANK", "mindspore": "MS_NODE_ID"}
FIRST_NODE = "CORPUSMILL_FIRST_NODE"
LOG = "CORPUSMILL_LOG"
"""Where, on Linux, the launcher has the step's output open."""


def nodes_of_ranks(staging: Path, workers: int) -> list[str]:
    return [(staging / f"rank-{rank}").read_text() for rank in range(workers)]


def _place_under_srun(team: Team) -> dict[str, str]:
    """What the framework's own launcher would have told this worker."""
    rank = int(os.environ["SLURM_PROCID"])
    node, local = divmod(rank, team.per_node)
    address = own_address(os.environ[FIRST_NODE])
    places: dict[str | None, dict[str, object]] = {
        "torch": {"RANK": rank},
        "tensorflow": {
            "HOROVOD_HOSTNAME": f"node-{node}",
            "HOROVOD_RANK": rank,
            "HOROVOD_SIZE": team.workers,
            "HOROVOD_LOCAL_RANK": local,
            "HOROVOD_LOCAL_SIZE": team.per_node,
            "HOROVOD_CROSS_RANK": node,
            "HOROVOD_CROSS_SIZE": team.nodes,
        },
        "mindspore": {
            "MS_ROLE": "MS_WORKER",
            "MS_NODE_ID": rank,
            "DEVICE_ID": local,
            "MS_WORKER_IP": address,
        },
    }
    place = {name: str(value) for name, value in places[team.environment].items()}
    if interface := interface_of(address):  # A site's own choice of network stands.
        place |= {name: os.environ.get(name, interface) for name in INTERFACE_VARIABLES}
    return place


def main() -> None:
    die_with_parent()
    script, staging = sys.argv[1], Path(sys.argv[2])
    if os.environ.get("MS_ROLE") == "MS_SCHED":  # msrun starts one more process, to introduce the others.
        from corpusmill.core.workers.msrun import schedule

        schedule()
        return
    order = read_json(staging / "order.json")
    team = Team.of(order)
    if team.nodes > 1:
        os.environ.update(_place_under_srun(team))
    else:  # horovodrun would hold the output back in pipes, and msrun would scatter it over files.
        with suppress(OSError), Path(os.environ[LOG]).open("ab") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
    rank = os.environ[RANK] = os.environ[RANK_VARIABLES[order["plan"]["environment"]]]
    node = os.environ.get("SLURMD_NODENAME") or platform.node()
    write_text(staging / f"rank-{rank}", node)
    os.write(1, f"rank {rank} of {team.workers} is process {os.getpid()} on node {node}\n".encode())
    sys.argv = [script, str(staging)]
    runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    main()
