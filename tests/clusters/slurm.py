"""A real Slurm of two nodes with stand-in GPUs, on loopback. It needs root and Debian's Slurm packages.

python tests/clusters/slurm.py start FOLDER    prints the variable that leads to it
python tests/clusters/slurm.py stop FOLDER
"""

import ipaddress
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

NODES = ("n1", "n2")
PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged")
MUNGE_FILES = ("socket", "key-file", "pid-file", "log-file", "seed-file")
SEARCHED = f"{os.environ['PATH']}:/usr/sbin"


def obstacle():
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=SEARCHED)]:
        return f"{missing[0]} is not installed (Debian: slurmctld slurmd slurm-client munge)"
    if os.geteuid():
        return "Slurm's daemons need root"
    with suppress(OSError):  # Slurm listens at the address of the host's own name.
        if ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback:
            return None
    return "this host's name does not resolve to loopback, so Slurm would listen on a network"


def configuration(folder):
    host = socket.gethostname().partition(".")[0]
    address = socket.gethostbyname(socket.gethostname())
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server((address, 0))) for _ in range(1 + len(NODES))]
        controller, *ports = (probe.getsockname()[1] for probe in probes)
    nodes = "\n".join(
        f"NodeName={name} NodeHostname={host} NodeAddr={address} Port={port}"
        for name, port in zip(NODES, ports, strict=True)
    )
    return f"""\
ClusterName=corpusmill
SlurmctldHost={host}({address})
SlurmctldPort={controller}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
KillWait=10
MinJobAge=3600
ReturnToService=2
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdSpoolDir={folder}/spool-%n
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmdLogFile={folder}/slurmd-%n.log
NodeName=DEFAULT CPUs=4 RealMemory=10500 MemSpecLimit=500 Gres=gpu:toy:2
{nodes}
PartitionName=main Nodes=ALL Default=YES MaxTime=120
PartitionName=cards Nodes=ALL MaxTime=120
PartitionName=short Nodes=ALL MaxTime=1
"""


def variables(folder):
    return {"SLURM_CONF": str(folder / "slurm.conf")}


def ask(folder, *command):
    return subprocess.run(command, env=os.environ | variables(folder), capture_output=True, text=True).stdout


def start(folder):
    """`folder` needs a short path, for the sockets."""
    (folder / "state").mkdir(parents=True)
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    (folder / "slurm.conf").write_text(configuration(folder))
    for node in NODES:
        for card in range(2):  # Slurm only checks that a GPU is a character device. These are /dev/null.
            os.mknod(folder / f"{node}-gpu{card}", stat.S_IFCHR | 0o600, os.makedev(1, 3))
    cards = (f"NodeName={node} Name=gpu Type=toy File={folder}/{node}-gpu[0-1]\n" for node in NODES)
    (folder / "gres.conf").write_text("".join(cards))
    munge = [f"--{option}={folder}/munge.{option.removesuffix('-file')}" for option in MUNGE_FILES]
    daemons = [["munged", "--foreground", "--force", *munge], ["slurmctld", "-D"]]
    for name, *options in daemons + [["slurmd", "-D", "-N", node] for node in NODES]:
        with (folder / "daemons.log").open("a") as log:
            command = [shutil.which(name, path=SEARCHED), *options]
            daemon = subprocess.Popen(command, env=os.environ | variables(folder), stdout=log, stderr=log)
        with (folder / "started").open("a") as started:
            started.write(f"{daemon.pid}\n")
        wait_until(folder, lambda: (folder / "munge.socket").exists())
    wait_until(folder, lambda: ask(folder, "sinfo", "-h", "-p", "main", "-o", "%D %t").strip() == "2 idle")


def wait_until(folder, condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(f"Slurm did not get there:\n{(folder / 'daemons.log').read_text()[-3000:]}")
        time.sleep(0.2)


def stop(folder):
    """Ends this Slurm's jobs, and then the processes that `start` started."""
    try:
        if jobs := ask(folder, "squeue", "-h", "-o", "%i").split():
            ask(folder, "scancel", *jobs)
            wait_until(folder, lambda: not ask(folder, "squeue", "-h").strip())
    finally:
        for pid in reversed((folder / "started").read_text().split()):
            with suppress(OSError):  # The number may have passed to another process since.
                if str(folder).encode() in Path(f"/proc/{pid}/environ").read_bytes():
                    os.kill(int(pid), signal.SIGTERM)


if __name__ == "__main__":
    action, place = sys.argv[1], Path(sys.argv[2]).absolute()
    if action == "stop":
        stop(place)
    elif problem := obstacle():
        sys.exit(problem)
    else:
        start(place)
        print(f"export SLURM_CONF={place}/slurm.conf")
