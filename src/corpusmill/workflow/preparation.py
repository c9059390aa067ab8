"""The environments that a run needs: saying so, and building them before any job has to."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from corpusmill.core.environments import venvs
from corpusmill.core.machine import platform_name
from corpusmill.core.steps.step import Step
from corpusmill.workflow.cluster.placement import Placement


class Need(NamedTuple):
    environment: str
    device: str
    workers: int
    """1, or 2 for any more."""


def needs(steps: Iterable[Step], placement: Placement) -> list[Need]:
    """Those for GPUs first, since a step on a CPU can often use one of them."""
    found = {
        Need(step.environment, placement.device(step), min(step.workers, 2))
        for step in steps
        if step.environment and not venvs.is_the_sites(step.environment)
    }
    return sorted(found, key=lambda need: (need.device != "gpu", need))


def unbuilt(wanted: Iterable[Need]) -> list[venvs.Lock]:
    locks = {venvs.choose_lock(*need) for need in wanted}
    return sorted((lock for lock in locks if not lock.built), key=lambda lock: lock.name)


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
    for need in wanted:
        venvs.choose_lock.cache_clear()  # What is built by now may serve this one too.
        venvs.ensure(venvs.choose_lock(*need))
