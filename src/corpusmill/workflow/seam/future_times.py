"""Snakemake fails a job whose inputs are from the future, as after a copy from a fast clock."""

import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

from corpusmill.core.io.files import SNAKEMAKE_MARKER


def undo_future_times(inputs: Iterable[str], results: Path) -> None:
    """Of those that are results."""
    if not (made := [Path(each) for each in inputs if Path(each).is_relative_to(results)]):
        return
    with TemporaryFile(dir=results) as new:  # On a network disk, the server's clock is the one that counts.
        now = os.fstat(new.fileno()).st_mtime_ns
    for path in (place for each in made for place in (each, each / SNAKEMAKE_MARKER)):
        if path.exists() and path.stat().st_mtime_ns > now:
            os.utime(path, ns=(now, now))
