"""The environments that a run needs: saying so, and building them before any job has to."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from corpusmill.core.environments import venvs
from corpusmill.core.environments.probing import device_for
from corpusmill.core.machine import platform_name
from corpusmill.core.steps.step import Step
from corpusmill.workflow.cluster.placement import Placement


class Need(NamedTuple):
    environment: str
    device: str
    workers: int
    """1, or 2 for any more."""
    where: str
    """`here`, or `queued` for a cluster's nodes."""


def needs(steps: Iterable[Step], placement: Placement) -> list[Need]:
    """Those for GPUs first, since a step on a CPU can often use one of them."""
    found, where = set(), "queued" if placement.scheduler else "here"
    for step in steps:
        if (name := step.environment) and not venvs.is_the_sites(name):
            device = placement.device(step)
            if device == "gpu" and where == "here" and venvs.unsuited(name):
                device = "cpu"  # As `auto` will take it. `gpu` is refused.
            found.add(Need(name, device, min(step.workers, 2), where))
    return sorted(found, key=lambda need: (need.device != "gpu", need))


def locks(wanted: Iterable[Need]) -> list[venvs.Lock]:
    """What one need is given may serve a later one too."""
    chosen: tuple[venvs.Lock, ...] = ()
    for environment, device, workers, where in wanted:
        chosen += (venvs.choose_lock(environment, device, workers, None, where == "queued", chosen),)
    return list(dict.fromkeys(chosen))


def unbuilt(wanted: Iterable[Need]) -> list[venvs.Lock]:
    return sorted((lock for lock in locks(wanted) if not lock.built), key=lambda lock: lock.name)


def announce_downloads(wanted: Iterable[Need]) -> None:
    if missing := unbuilt(wanted):
        sizes = ", ".join(f"{lock.name} {lock.download_mb:,} MB" for lock in missing)
        total = sum(lock.download_mb for lock in missing)
        if platform_name() != "linux-x86_64":
            sizes += " (as measured on linux-x86_64)"
        print(
            f"This run will download about {total:,} MB, once, into {missing[0].folder.parent}: {sizes}.",
            file=sys.stderr,
        )


def build(wanted: Iterable[Need]) -> None:
    for lock in locks(wanted):
        venvs.ensure(lock)


def settle_devices(steps: Iterable[Step], placement: Placement) -> None:
    """Where a step's framework cannot use this machine's GPU, `auto` is the CPU and `gpu` is refused."""
    for step in steps:
        wants_gpu = placement.device(step) == "gpu"
        if (
            step.environment
            and wants_gpu
            and device_for(step.environment, step.settings, step.workers) == "cpu"
        ):
            placement.without_gpu.add(step.name)
