"""The driver's word to a job on how to run its step. A plan says what to make, and a ticket says where."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from corpusmill.core.io.files import read_versioned, write_json
from corpusmill.core.steps.step import Results

TICKET_VERSION = 1
RUN_VARIABLE = "CORPUSMILL_RUN"
"""Tells one start of the driver from another. Its jobs inherit it."""


@dataclass(frozen=True)
class Ticket:
    run: str
    attempt: int
    trains: bool
    queued: bool
    device: Literal["cpu", "gpu"]
    nodes: int
    threads: int
    conda: str | None
    """The file of the conda environment that the job runs in."""
    resources: dict[str, Any]
    """As Snakemake asked for them."""


def tickets_folder(results: Results) -> Path:
    return results.root / ".tickets"


def ticket_path(results: Results, step: str) -> Path:
    return tickets_folder(results) / f"{step.replace('/', '=')}.json"


def write_ticket(results: Results, step: str, ticket: Ticket) -> None:
    write_json(ticket_path(results, step), {"format_version": TICKET_VERSION, **asdict(ticket)})


def read_ticket(results: Results, step: str) -> Ticket | None:
    """The last one, whichever run wrote it."""
    try:
        stored = read_versioned(ticket_path(results, step), TICKET_VERSION)
        return Ticket(**{key: value for key, value in stored.items() if key != "format_version"})
    except (OSError, ValueError, KeyError, TypeError):
        return None


def is_superseded(ticket: Ticket | None) -> bool:
    """Whether this process is left over from a killed driver, and a later one has taken up its step."""
    return ticket is not None and os.environ.get(RUN_VARIABLE, ticket.run) != ticket.run
