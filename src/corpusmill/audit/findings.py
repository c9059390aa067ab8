"""What `verify` has to say about one file or step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

NAMED = 3


class Claim(NamedTuple):
    """A file as a receipt has it."""

    step: str
    path: str
    sha256: str


@dataclass(frozen=True)
class Finding:
    kind: str
    """A stable name for programs, such as `changed`."""
    step: str | None
    """The step that it is put down to."""
    path: str | None
    """Within the results folder; for a raw file, as the config has it."""
    message: str
    is_problem: bool = True
    """Else it is a note, and does not fail the audit."""


def note(kind: str, step: str | None, path: str | None, message: str) -> Finding:
    return Finding(kind, step, path, message, is_problem=False)


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMED]) + (f", and {len(names) - NAMED:,} more" if names[NAMED:] else "")


def mismatch(claim: Claim, found: str | None, verb: str) -> Iterator[Finding]:
    step, path, recorded = claim
    if found is None:
        yield Finding("missing", step, path, f"The step {verb} this file, which is gone or cannot be read.")
    elif found != recorded:
        message = f"Its SHA-256 was {recorded[:12]} when the step {verb} it, and is now {found[:12]}."
        yield Finding("changed", step, path, message)
