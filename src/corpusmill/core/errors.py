"""The one error type that is shown without a traceback, and notices of what is no error."""

import logging
import re
from collections.abc import Iterable
from difflib import get_close_matches

# Lower, and `csv` would be taken for a slip for `tsv`.
ALIKE = 0.75
MOST_SUGGESTED = 3
NOTICES = logging.getLogger("corpusmill")
"""A running step shows them."""
NOTICES.addHandler(logging.NullHandler())


class UserError(Exception):
    """A fault that the user can mend. The message says what, where and how."""


def notice(message: str) -> None:
    NOTICES.warning(message)


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence naming what `wrong` is a slip for, or a word of. Failing that, it names all of `known`."""
    choices, word = {name.casefold(): name for name in sorted(known)}, wrong.casefold()
    likely = (
        [name for name in choices if len(name) == len(word) and {*name} == {*word}][:1]
        or get_close_matches(word, choices, n=1, cutoff=ALIKE)
        or [
            name
            for name in choices
            if word in (words := re.split(r"[\W_]", name))
            or (words[1:] and word == "".join(each[:1] for each in words))
        ]
    )
    if 0 < len(likely) <= MOST_SUGGESTED:
        return "Did you mean " + " or ".join(f"'{choices[name]}'" for name in likely) + "?"
    return f"Choose from: {', '.join(choices.values())}." if choices else "There are none to choose from."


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
