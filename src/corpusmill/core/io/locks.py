"""The locks that show a run, or a step, to be at work."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from corpusmill.core.errors import UserError
from corpusmill.core.steps.step import Results


@contextmanager
def sole_run(results: Results) -> Iterator[None]:
    """Unlike Snakemake's own lock, this one ends with the process, so a kill leaves nothing to unlock."""
    try:
        held = FileLock(results.lock("driver"), timeout=2, thread_local=False).acquire()
    except Timeout:
        raise UserError(
            f"Another run is at work in {results.root}. Wait for it, or stop it; "
            "`corpusmill status` shows how far it is."
        ) from None
    with held:
        yield


def is_held(lock: Path) -> bool:
    if not lock.exists():
        return False
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # A read-only folder, in which nothing can be running.
        return False
