"""The most that Slurm lets one job ask for. `sinfo` knows neither a QOS nor memory that a node keeps back."""

import getpass
import os
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from corpusmill.workflow.cluster import slurm

MEGABYTES = {"K": 2**-10, "": 1, "M": 1, "G": 2**10, "T": 2**20, "P": 2**30}
LIMITS = ("MaxWall", "MaxTRES", "MaxTRESPerNode")

Row = dict[str, str]


class Limits(NamedTuple):
    mem_mb: int | None
    """On each node."""
    minutes: int | None


def least(*limits: int | None) -> int | None:
    return min(filter(None, limits), default=None)


def limits(partition: slurm.Partition, account: str | None, qos: str | None, nodes: int) -> Limits:
    """Whatever Slurm will not tell counts as no limit."""
    own = next((row for row in _shown("partition") if row.get("PartitionName") == partition.name), {})
    rows = _accounted(partition.name, own.get("QoS"), account, qos or os.environ.get("SBATCH_QOS"))
    usable = (
        int(node["RealMemory"]) - int(node.get("MemSpecLimit", 0))
        for node in _shown("node")
        if partition.name in node.get("Partitions", "").split(",")
    )
    of_job = _first(_memory(row["MaxTRES"]) for row in rows)
    mem_mb = least(
        max(usable, default=partition.mem_mb),
        int(most) if (most := own.get("MaxMemPerNode", "")).isdigit() else None,
        of_job and of_job // nodes,
        _first(_memory(row["MaxTRESPerNode"]) for row in rows),
    )
    return Limits(mem_mb, least(partition.minutes, _first(slurm.minutes(row["MaxWall"]) for row in rows)))


def _accounted(partition: str, its_qos: str | None, account: str | None, qos: str | None) -> list[Row]:
    """The partition's QOS, the job's, and the user's association. Slurm takes the first that sets a limit."""
    if not slurm.keeps_accounts():
        return []
    association = _association(partition, account)
    allowed = association.get("QOS", "")
    name = qos or association.get("DefaultQOS") or (allowed if allowed and "," not in allowed else "normal")
    known = {row["Name"]: row for row in _table("qos", ("Name", "Flags", *LIMITS))}
    rows = [known.get(its_qos or ""), job := known.get(name)]
    if job and "OverPartQOS" in job["Flags"]:
        rows.reverse()
    return list(filter(None, [*rows, association]))


def _association(partition: str, account: str | None) -> Row:
    user = getpass.getuser()
    account = account or next(
        (row["DefaultAccount"] for row in _table("user", ("DefaultAccount",), user)), ""
    )
    columns = ("Cluster", "Account", "Partition", "QOS", "DefaultQOS", *LIMITS)
    own = {
        row["Partition"]: row
        for row in _table("association", columns, f"user={user}")
        if (row["Cluster"], row["Account"]) == (slurm.setting("ClusterName"), account.lower())
    }
    return own.get(partition, own.get("", {}))


@cache
def _shown(what: str) -> list[Row]:
    lines = slurm.ask("scontrol", "--all", "--oneliner", "show", what).stdout.splitlines()
    # A node's comment comes last, and may hold anything.
    return [dict(reversed(re.findall(r"(?<!\S)(\w+)=(\S*)", line))) for line in lines]


@cache
def _table(what: str, columns: tuple[str, ...], *conditions: str) -> list[Row]:
    command = ("sacctmgr", "--noheader", "--parsable2", "show", what, *conditions)
    rows = (
        line.split("|") for line in slurm.ask(*command, f"format={','.join(columns)}").stdout.splitlines()
    )
    return [dict(zip(columns, row, strict=True)) for row in rows if len(row) == len(columns)]


def _memory(resources: str) -> int | None:
    """Of a list such as cpu=8,mem=32G."""
    found = re.search(r"(?:^|,)mem=([\d.]+)([KMGTP]?)", resources)
    return int(float(found[1]) * MEGABYTES[found[2]]) if found else None


def _first(values: Iterable[int | None]) -> int | None:
    return next(filter(None, values), None)
