"""Which of a framework's CUDA builds this machine's driver and cards can run."""

import os
import platform
from collections.abc import Mapping
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.machine import describe_gpus, platform_name

CHOICE = "CORPUSMILL_CUDA"


def suitable(builds: Mapping[str, Mapping[str, Any]], queued: bool) -> list[str]:
    """The locks of `builds`, which are listed newest first, that can run here.

    The nodes that `queued` jobs will get cannot be seen. They are given the oldest, which runs on most.
    """
    builds = {name: build for name, build in builds.items() if platform_name() in build["platforms"]}
    if builds and (chosen := os.environ.get(CHOICE)):
        by_version = {str(build["version"]): name for name, build in builds.items()}
        if chosen not in by_version:
            raise UserError(
                f"{CHOICE} is {chosen}. Set it to {' or '.join(sorted(by_version))}, or unset it."
            )
        return [by_version[chosen]]
    if queued:
        return list(builds)[-1:]
    return [name for name, build in builds.items() if not _shortfall(build)]


def why_none(builds: Mapping[str, Mapping[str, Any]]) -> str:
    """What the least demanding build for this platform misses."""
    own = [build for build in builds.values() if platform_name() in build["platforms"]]
    return str(_shortfall(own[-1])) if own else f"it has no CUDA build for {platform_name()}"


def _shortfall(build: Mapping[str, Any]) -> str | None:
    needs = f"its build for CUDA {build['version']} needs"
    for gpu in describe_gpus():
        if gpu.driver < build["driver"]:
            return f"{needs} driver {build['driver']}, and {platform.node()} has {gpu.driver}"
        if gpu.capability and gpu.capability < build["capability"]:
            return (
                f"{needs} compute capability {build['capability']}, and the {gpu.name} has {gpu.capability} "
                "(CUDA_VISIBLE_DEVICES can hide a card)"
            )
    return None
