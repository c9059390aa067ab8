"""What ends a step's processes when its launcher is killed."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LIFELINE = "lifeline"


@contextmanager
def lifeline(staging: Path) -> Iterator[None]:
    """A lock that the step's launcher holds for as long as it lives."""
    with (staging / LIFELINE).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def end_with_launcher(staging: Path) -> None:
    """A framework's launcher starts workers in sessions of their own, which a kill of the run would miss."""
    file = (staging / LIFELINE).open()

    def wait() -> None:
        fcntl.flock(file, fcntl.LOCK_SH)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
