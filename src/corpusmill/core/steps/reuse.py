"""Costly outputs that are kept by key, as checkpoints are."""

import shutil
from collections.abc import Callable
from pathlib import Path

from corpusmill.core.io.digests import digest_file, digest_if_readable
from corpusmill.core.io.disks import require_room
from corpusmill.core.io.files import fresh_folder, link_or_copy
from corpusmill.core.steps.job import Job
from corpusmill.core.training.keys import kept_elsewhere
from corpusmill.core.training.legs import training_key


def make_once(job: Job, output: str, make: Callable[[Path], object]) -> None:
    """Have `make` write an output file, unless any step has kept one of the same settings and inputs."""
    folder, key = job.results.checkpoints(job.name), training_key(job)
    destination = job.output(output) if job.rank == 0 else job.scratch / f"worker-{job.rank}"
    kept = kept_elsewhere(job.results, job.name, f"{key}-*")
    if whole := next((each for each in kept if each.name == f"{key}-{digest_if_readable(each)}"), None):
        # A link would change the stamp of the other step's output, which a job may be reading.
        (link_or_copy if whole.parent == folder else shutil.copyfile)(whole, destination)
        job.report["reused"] = True
    else:
        make(destination)
    if job.rank == 0 and (whole is None or whole.parent != folder):
        require_room(job.results.staging(job.name))
        job.require_steady_inputs()
        link_or_copy(destination, fresh_folder(folder) / f"{key}-{digest_file(destination)}")
