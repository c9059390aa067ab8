"""Ending a run's jobs at once on Ctrl-C. Snakemake leaves that to the terminal, and else waits for hours."""

import signal
import threading
import time
from functools import cache
from types import FrameType

from snakemake.shell import shell

INTERRUPTED = "Interrupted. The same command carries on."
POLL_SECONDS = 0.1

launchers: set[int] = set()
"""Snakemake's numbers for the jobs that run a step. A workflow that uses ours as a module has others too."""
interrupted = threading.Event()


@cache
def end_jobs() -> None:
    """Again and again until this process ends, since one may be just starting."""

    def terminate() -> None:
        while True:
            for job in list(launchers):
                shell.terminate(job)
            time.sleep(POLL_SECONDS)

    threading.Thread(target=terminate, daemon=True).start()


def listen() -> None:
    def stop(number: int, frame: FrameType | None) -> None:
        interrupted.set()
        end_jobs()
        raise KeyboardInterrupt

    is_heard = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_heard and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, stop)
