"""Child processes that do not outlive their parent."""

import ctypes
import signal
import sys

PR_SET_PDEATHSIG = 1
PARENT_VARIABLE = "CORPUSMILL_PARENT"
"""The process that started a launcher, which may be gone before the launcher can ask to die with it."""


def die_with_parent() -> None:
    """Have Linux kill this process when its parent dies, so that killing the driver leaves no trainer."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    hint = ", which often means that memory ran out" if status == -signal.SIGKILL else ""
    return f"was ended by {signal.Signals(-status).name}{hint}"
