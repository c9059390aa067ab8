"""How a run ends on Ctrl-C or a disk's fault, where Snakemake would wait for hours or print a traceback."""

import logging
import sys
import threading
from functools import cache
from types import TracebackType
from typing import Any

from snakemake.api import SnakemakeApi
from snakemake.executors.local import Executor
from snakemake.shell import shell

from corpusmill.core.io import disks
from corpusmill.core.provenance.redaction import redact

INTERRUPTED = "Interrupted. The same command carries on."
POLL_SECONDS = 0.1

launchers: set[int] = set()
"""Snakemake's numbers for the jobs that run a step. A workflow that uses ours as a module has others too."""


@cache
def install() -> None:
    cancel, print_exception, excepthook = Executor.cancel, SnakemakeApi.print_exception, sys.excepthook
    causes: list[BaseException | None] = []

    def end_jobs(executor: Any) -> None:
        """Snakemake leaves that to the terminal, which misses a job that is just starting."""
        causes.append(sys.exception())
        waiting = threading.Thread(target=cancel, args=[executor], daemon=True)
        waiting.start()
        while waiting.is_alive():
            for job in launchers:
                shell.terminate(job)
            waiting.join(POLL_SECONDS)

    def print_plainly(api: Any, error: Exception) -> None:
        if fault := disks.behind(error, "the results folder or .snakemake"):
            print(redact(f"Error: {fault}"), file=sys.stderr)
        elif causes and isinstance(causes[0], SystemExit):  # Snakemake took our own error for Ctrl-C.
            raise causes[0]
        elif causes and isinstance(causes[0], KeyboardInterrupt):
            print(INTERRUPTED, file=sys.stderr)
            raise SystemExit(130)
        else:
            print_exception(api, error)

    def uncaught(kind: type[BaseException], error: BaseException, frames: TracebackType | None) -> None:
        if issubclass(kind, KeyboardInterrupt):
            print(INTERRUPTED, file=sys.stderr)
        else:
            excepthook(kind, error, frames)

    Executor.cancel, SnakemakeApi.print_exception, sys.excepthook = end_jobs, print_plainly, uncaught
    logging.raiseExceptions = False  # Each line that Snakemake's own log has no room for would print one.
