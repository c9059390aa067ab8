"""What a step says to the user. It goes through a file, since a descriptor would not reach every worker."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corpusmill.core.provenance.redaction import redact

POLL_SECONDS = 0.1


def say(console: Path, line: str) -> None:
    with console.open("a", encoding="utf-8", errors="backslashreplace") as file:
        file.write(f"{redact(line)}\n")


@contextmanager
def relayed(console: Path) -> Iterator[None]:
    """Copy whatever is said to standard error, as it comes."""
    console.touch()
    over = threading.Event()

    def relay() -> None:
        # Training carries on when the terminal is gone.
        with console.open("rb") as said, suppress(OSError):
            while not over.wait(POLL_SECONDS):
                os.write(2, said.read())
            os.write(2, said.read())

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
