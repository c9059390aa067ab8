"""What `verify` has to say about one file or step."""

from dataclasses import dataclass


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
