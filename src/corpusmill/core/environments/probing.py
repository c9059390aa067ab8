"""Asking a framework, in its own environment, whether it can use this machine's GPU."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

from corpusmill.core.environments import venvs
from corpusmill.core.environments.software import interpreter
from corpusmill.core.errors import UserError
from corpusmill.core.home import PACKAGE, WORKFLOW
from corpusmill.core.machine import resolve_device, visible_gpus
from corpusmill.core.provenance.redaction import redact
from corpusmill.core.steps.processes import describe_exit, die_with_parent

# A card that another job has filled can be used once that job has ended.
BUSY = re.compile(r"out.of.memory|ResourceExhausted|ALLOC_FAILED|busy or unavailable", re.IGNORECASE)


def can_be_asked(settings: Mapping[str, Any]) -> bool:
    """A user's own build of Marian may well work where the one in the environment does not."""
    return not settings.get("marian_dir")


def device_for(environment: str, settings: Mapping[str, Any], workers: int = 1) -> Literal["cpu", "gpu"]:
    """Where a job runs on this machine. A GPU that its framework cannot use is passed over by `auto`."""
    if resolve_device(asked := settings.get("device", "auto")) == "cpu":
        return "cpu"
    if not (can_be_asked(settings) and (problem := gpu_problem(environment, min(workers, 2)))):
        return "gpu"
    if asked == "gpu":
        raise UserError(f"`device: gpu` is set, but {problem}")
    _warn(problem)
    return "cpu"


@cache
def _warn(problem: str) -> None:
    print(f"Warning: `device: auto` takes the CPU, since {problem}", file=sys.stderr)


@cache
def gpu_problem(environment: str, workers: int) -> str | None:
    """Why the framework cannot use the GPU, and the remedy. Its environment is built if need be."""
    if problem := venvs.unsuited(environment):
        return problem
    if not (said := probe(environment, "gpu", workers)) or BUSY.search(said):
        return None
    lines = said.splitlines()
    cause = next((line for line in lines if re.search(r"Error: \S", line)), lines[-1]).strip()
    return venvs.cannot_use_gpu(environment, f"it said: {redact(cause).rstrip('.')}")


def probe(environment: str, device: str, workers: int = 1) -> str | None:
    """Have the framework compute a little on the device. If it fails, returns all that it said."""
    python, lock, variables = interpreter(environment, device, workers)
    if device == "gpu":
        print(f"Asking {venvs.title(environment)} whether it can use the GPU.", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "corpusmill").symlink_to(PACKAGE)
        variables = {**os.environ, **variables}
        variables["PYTHONPATH"] = os.pathsep.join(
            [folder, *([] if lock else [variables.get("PYTHONPATH", "")])]
        )
        variables["CUDA_VISIBLE_DEVICES"] = visible_gpus()[0] if device == "gpu" else "-1"
        done = subprocess.run(
            [python, WORKFLOW / "scripts" / "probes" / f"try_{environment}.py", device],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
            preexec_fn=die_with_parent,
        )
    if not done.returncode:
        return None
    if lock:
        venvs.refuse_if_damaged(lock)
    return done.stdout.strip() or f"nothing, and {describe_exit(done.returncode)}"
