"""Workers on several nodes of one Slurm job. This runs on the first, and needs no ssh."""

import os
import re
import subprocess
import sys
from pathlib import Path

from corpusmill.core.io.files import read_json
from corpusmill.core.steps.processes import die_with_parent
from corpusmill.core.workers import horovodrun, msrun
from corpusmill.core.workers.network import own_address
from corpusmill.core.workers.rank import FIRST_NODE
from corpusmill.core.workers.team import Team, rank_command


def _ask(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def _address_among_nodes() -> str:
    """Snakemake's plugin keeps only the job's number of Slurm's variables, so Slurm is asked for the rest."""
    nodes = _ask("squeue", "--noheader", "--format=%N", f"--jobs={os.environ['SLURM_JOB_ID']}")
    last = _ask("scontrol", "show", "hostnames", nodes).split()[-1]
    found = re.search(r"NodeAddr=(\S+)", _ask("scontrol", "show", "node", last))
    return own_address(found[1] if found else last)


def _start(command: list[str], **variables: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, env=os.environ | variables, preexec_fn=die_with_parent)


def main() -> int:
    order = read_json(Path(sys.argv[2]) / "order.json")
    team = Team.of(order)
    address = os.environ[FIRST_NODE] = _address_among_nodes()
    srun = [
        *("srun", f"--nodes={team.nodes}", f"--ntasks={team.workers}", f"--ntasks-per-node={team.per_node}"),
        *(f"--cpus-per-task={order['ran_on']['threads']}", "--distribution=block", "--mpi=none"),
        *("--kill-on-bad-exit=1", "--export=ALL", *rank_command()),
    ]
    if team.environment == "tensorflow":
        os.environ.update(horovodrun.open_rendezvous(team, address))
    if team.environment != "mindspore":
        return _start(srun).wait()
    os.environ.update(msrun.meeting_place(team, address))
    scheduler = _start(rank_command(), MS_ROLE="MS_SCHED")
    try:
        return msrun.first_failure([_start(srun)], scheduler)
    finally:
        scheduler.kill()


if __name__ == "__main__":
    sys.exit(main())
