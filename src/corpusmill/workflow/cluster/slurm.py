"""What Slurm says of itself, and what its Snakemake plugin needs mended."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from corpusmill.core.errors import UserError, suggest
from corpusmill.core.io.files import write_if_changed

ANSWER_SECONDS = 60


@dataclass(frozen=True)
class Partition:
    """The limits are those of its largest node."""

    name: str
    minutes: int | None
    mem_mb: int
    cpus: int
    gpus: int
    nodes: int


def ask(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=ANSWER_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))


def is_installed() -> bool:
    return shutil.which("sinfo") is not None


@cache
def partitions() -> dict[str | None, Partition]:
    """The default one is also under None. Empty where Slurm is not installed."""
    if not is_installed():
        return {}
    answer = ask("sinfo", "--noheader", "--all", "--exact", "--format=%P|%l|%m|%c|%G|%D")
    if answer.returncode:
        raise UserError(f"Slurm does not answer here. Run this on a login node.\n{answer.stderr.strip()}")
    return parse_partitions(answer.stdout)


def parse_partitions(listing: str) -> dict[str | None, Partition]:
    found: dict[str | None, Partition] = {}
    for marked, limit, memory, cpus, gres, nodes in (line.split("|") for line in listing.splitlines()):
        name = marked.rstrip("*")
        gpus = sum(map(int, re.findall(r"gpu(?::[^:,(]+)?:(\d+)(?=[,(]|$)", gres)))
        known = found.get(name, Partition(name, None, 0, 0, 0, 0))
        found[name] = Partition(
            name,
            minutes(limit),
            max(known.mem_mb, int(memory.rstrip("+") or 0)),
            max(known.cpus, int(cpus.rstrip("+") or 0)),
            max(known.gpus, gpus),
            known.nodes + int(nodes),
        )
        if marked.endswith("*"):
            found[None] = found[name]
    return found


def minutes(limit: str) -> int | None:
    """Of [days-][hours:]minutes:seconds."""
    if not (found := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit)):
        return None
    days, hours, minutes = (int(part or 0) for part in found.groups())
    return max(1, (days * 24 + hours) * 60 + minutes)


def partition(names: str | None) -> Partition | None:
    """Of several, as in `short,long`, the first."""
    known = partitions()
    for name in names.split(",") if names and known else ():
        if name not in known:
            raise UserError(f"Slurm has no partition '{name}'. {suggest(name, list(filter(None, known)))}")
    return known.get(names.split(",")[0] if names else None)


def job_states() -> dict[str, str] | None:
    """Of this user's jobs, by number. None while Slurm does not answer."""
    answer = ask(
        "squeue", "--noheader", "--array", "--all", "--states=all", f"--user={os.getuid()}", "--format=%i %T"
    )
    return None if answer.returncode else dict(line.split() for line in answer.stdout.splitlines())


@cache
def setting(name: str) -> str | None:
    found = re.search(rf"^{name}\s*=\s*(\S+)", ask("scontrol", "show", "config").stdout, re.MULTILINE)
    return found[1] if found else None


def keeps_accounts() -> bool:
    """Without them the plugin refuses any account, since it cannot look it up."""
    return not (setting("AccountingStorageType") or "").endswith(("/none", "(null)"))


def keep_configuration(folder: Path) -> None:
    """The plugin takes SLURM_CONF from a job, whose `srun` then finds no controller. Wrappers put it back."""
    if not (configuration := os.environ.get("SLURM_CONF")):
        return
    for name in ("srun", "squeue", "scontrol"):
        if program := shutil.which(name):
            line = f'SLURM_CONF={shlex.quote(configuration)} exec {shlex.quote(program)} "$@"'
            write_if_changed(folder / name, f"#!/bin/sh\n{line}\n")
            (folder / name).chmod(0o755)
    os.environ["PATH"] = f"{folder.absolute()}{os.pathsep}{os.environ['PATH']}"
