"""Costly outputs that are kept by key, as checkpoints are."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from corpusmill.core.io.digests import digest_file
from corpusmill.core.io.disks import require_room
from corpusmill.core.io.files import fresh_folder
from corpusmill.core.steps.job import Job
from corpusmill.core.training.legs import training_key


def make_once(job: Job, output: str, make: Callable[[Path], object]) -> None:
    """Have `make` write an output file, unless the step's last run had the same settings and inputs.

    Snakemake runs a step again whenever an earlier one ran, even if that only published the same model.
    """
    folder, key = job.results.checkpoints(job.name), training_key(job)
    destination = job.output(output) if job.rank == 0 else job.scratch / f"worker-{job.rank}"
    for kept in folder.glob(f"{key}-*"):
        if kept.name == f"{key}-{digest_file(kept)}":
            _link_or_copy(kept, destination)
            job.report["reused"] = True
            return
    make(destination)
    if job.rank == 0:
        require_room(job.results.staging(job.name))
        _link_or_copy(destination, fresh_folder(folder) / f"{key}-{digest_file(destination)}")


def _link_or_copy(source: Path, destination: Path) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)
