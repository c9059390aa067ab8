"""A GPU's memory: the most that was in use, and what to change when it runs out."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event, Thread

from corpusmill.core.errors import UserError
from corpusmill.core.machine import visible_gpus

POLL_SECONDS = 0.5
QUERY = ("nvidia-smi", "--query-gpu=uuid,memory.used,name", "--format=csv,noheader,nounits")
MB_PER_MIB = 1.048576
# In the words of PyTorch, of CUDA's libraries and of MindSpore.
EXHAUSTED = re.compile(r"out of memory|_STATUS_ALLOC_FAILED|memory (isn't|not) enough", re.IGNORECASE)


@dataclass
class Cards:
    names: list[str] = field(default_factory=list)
    peak_mb: int | None = None
    """None where the driver does not tell, as on a slice of a card."""

    def look(self) -> None:
        listing = subprocess.run(QUERY, capture_output=True, text=True, check=False).stdout
        rows = [row for line in listing.splitlines() if len(row := line.split(", ", 2)) == 3]
        own = [row for row in rows if row[0] in visible_gpus()]
        self.names = [name for _, _, name in own] or self.names
        if used := [round(int(mib) * MB_PER_MIB) for _, mib, _ in own if mib.isdigit()]:
            self.peak_mb = max(self.peak_mb or 0, *used)


@contextmanager
def watched_cards(on_gpu: bool) -> Iterator[Cards]:
    """A framework keeps the memory that it has once needed, so looking now and then finds the peak."""
    cards, ended = Cards(), Event()
    if not on_gpu:
        yield cards
        return

    def watch() -> None:
        while not ended.wait(POLL_SECONDS):
            cards.look()

    (watcher := Thread(target=watch, daemon=True)).start()
    try:
        yield cards
    finally:
        ended.set()
        watcher.join()
    cards.look()


@contextmanager
def within_memory(doing: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not EXHAUSTED.search(str(error)):
            raise
        print(error, flush=True)
        raise UserError(f"It ran out of GPU memory {doing}. {remedy}.") from None
