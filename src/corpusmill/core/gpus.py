"""Which cards a step gets. Outside a scheduler, a lock per card keeps two jobs off the same one."""

import fcntl
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.machine import visible_gpus

POLL_SECONDS = 1


def gpus_wanted(settings: dict[str, Any], workers: int) -> int:
    """One Marian process drives all its `gpus`. Other workers have one each."""
    return len(settings.get("gpus", ())) or workers


@contextmanager
def cards(step: str, count: int, named: Sequence[int], scheduled: bool) -> Iterator[dict[str, str]]:
    """Hold `count` cards, and yield the variables that show a process only those.

    `named` are the user's choice among the visible ones, unless they are just the first few.
    """
    visible = visible_gpus()
    chosen = [] if scheduled or list(named) == list(range(count)) else named
    if (needed := max(count, max(chosen, default=0) + 1)) > len(visible):
        raise UserError(
            f"This needs {needed} GPUs, and sees {len(visible)}. Lower `workers`, or mend `gpus`."
        )
    if scheduled:  # The cards are the job's alone already.
        yield {}
        return
    candidates, waiting = [visible[number] for number in chosen] or visible, False
    while True:
        with ExitStack() as held:
            if taken := _take(candidates, count, held):
                yield {"CUDA_VISIBLE_DEVICES": ",".join(taken)}
                return
        if not waiting:
            print(f"[{step}] waiting for another job to free {count} of the GPUs", file=sys.stderr)
        waiting = True
        time.sleep(POLL_SECONDS)


def _take(candidates: Sequence[str], count: int, held: ExitStack) -> list[str]:
    """All or none, and one taker at a time, so that two never hold half of what each needs."""
    taken: list[str] = []
    with ExitStack() as choosing, ExitStack() as trial:
        fcntl.flock(_lock_file("choosing", choosing), fcntl.LOCK_EX)
        for card in candidates:
            with suppress(BlockingIOError):
                fcntl.flock(_lock_file(card, trial), fcntl.LOCK_EX | fcntl.LOCK_NB)
                taken.append(card)
            if len(taken) == count:
                held.enter_context(trial.pop_all())
                return taken
    return []


def _lock_file(name: str, stack: ExitStack) -> int:
    """One for all projects and users of the machine. Reading it is enough to lock it."""
    shared = Path("/dev/shm") if os.access("/dev/shm", os.W_OK) else Path(tempfile.gettempdir())
    path = Path(os.environ.get("CORPUSMILL_GPU_LOCKS", shared)) / f"corpusmill-{name.replace('/', '-')}.lock"
    with suppress(FileExistsError):
        path.touch(exist_ok=False)
        path.chmod(0o444)
    descriptor = os.open(path, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    return descriptor
