"""Costly outputs that are kept by key, as checkpoints are."""

from collections.abc import Callable
from pathlib import Path

from corpusmill.core.checkpoints import link_or_copy
from corpusmill.core.digests import digest_file
from corpusmill.core.files import fresh_folder
from corpusmill.core.job import Job
from corpusmill.core.legs import training_key


def make_once(job: Job, output: str, make: Callable[[Path], object]) -> None:
    """Have `make` write an output file, unless the step's last run had the same settings and inputs.

    Snakemake runs a step again whenever an earlier one ran, even if that only published the same model.
    """
    folder, key = job.results.checkpoints(job.name), training_key(job)
    destination = job.output(output) if job.rank == 0 else job.scratch / f"worker-{job.rank}"
    for kept in folder.glob(f"{key}-*"):
        if kept.name == f"{key}-{digest_file(kept)}":
            link_or_copy(str(kept), str(destination))
            job.report["reused"] = True
            return
    make(destination)
    if job.rank == 0:
        link_or_copy(str(destination), str(fresh_folder(folder) / f"{key}-{digest_file(destination)}"))
