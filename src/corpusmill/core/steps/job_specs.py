"""A job's spec: where and how one attempt at a step runs. Its plan says what to make."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from corpusmill.core.io.files import read_versioned, write_json
from corpusmill.core.steps.step import Results

SPEC_VERSION = 1
RUN_VARIABLE = "CORPUSMILL_RUN"
"""Tells one start of the driver from another. Its jobs inherit it."""


@dataclass(frozen=True)
class JobSpec:
    run: str
    attempt: int
    trains: bool
    queued: bool
    device: Literal["cpu", "gpu"]
    nodes: int
    threads: int
    conda: str | None
    """The file of the conda environment that the job runs in."""
    resources: dict[str, Any]
    """As Snakemake asked for them."""
    makers: Sequence[str] = ()
    """The steps that wrote its inputs."""
    planned_at: int | None = None


def specs_folder(results: Results) -> Path:
    return results.root / ".jobs"


def spec_path(results: Results, step: str) -> Path:
    return specs_folder(results) / f"{step.replace('/', '=')}.json"


def write_spec(results: Results, step: str, spec: JobSpec) -> None:
    write_json(spec_path(results, step), {"format_version": SPEC_VERSION, **asdict(spec)})


def read_spec(results: Results, step: str) -> JobSpec | None:
    """The last one, whichever run wrote it."""
    try:
        stored = read_versioned(spec_path(results, step), SPEC_VERSION)
        return JobSpec(**{key: value for key, value in stored.items() if key != "format_version"})
    except (OSError, ValueError, KeyError, TypeError):
        return None


def is_superseded(spec: JobSpec | None) -> bool:
    """Whether this process is left over from a killed driver, and a later one has taken up its step."""
    return spec is not None and os.environ.get(RUN_VARIABLE, spec.run) != spec.run
