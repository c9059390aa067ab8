"""The one error type that is shown without a traceback, and notices of what is no error."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches

NOTICES = logging.getLogger("corpusmill")
"""A running step shows them."""
NOTICES.addHandler(logging.NullHandler())


class UserError(Exception):
    """A fault that the user can mend. The message says what, where and how."""


def notice(message: str) -> None:
    NOTICES.warning(message)


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest of `known`, or all of them when none is near."""
    choices = sorted(known)
    if nearest := get_close_matches(wrong, choices, n=1, cutoff=0.5):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."


class Crash(UserError):
    """A step ended without naming a cause, so another attempt may do better."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status
        # A shell, srun and horovodrun tell of a signal by adding 128.
        signals = {9: "out_of_memory", 15: "stopped"}
        self.outcome = signals.get(-status if status < 0 else status - 128, "crashed")


class DiskFault(Crash):
    """A disk is full or cannot be written to. That may pass, so it is never held against the step."""

    def __init__(self, message: str) -> None:
        super().__init__(message, 1)
