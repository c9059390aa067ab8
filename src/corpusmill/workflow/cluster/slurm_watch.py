"""Noticing the jobs that Snakemake's Slurm plugin would wait for for ever."""

import time
from collections.abc import Sequence

from corpusmill.workflow.cluster import slurm

PATIENCE_SECONDS = 120
"""For Slurm to requeue a preempted job itself, or for its accounts to catch up."""
POLL_SECONDS = 60
# The plugin asks ever less often, but trusts squeue only to remember a job for this many first intervals.
LONGEST_INTERVAL = 3


class Watch:
    def __init__(self) -> None:
        self._lost_since: dict[str, float] = {}
        self._asked = time.monotonic()

    def lost(self, active: Sequence[str]) -> set[str]:
        """The jobs that Slurm has for a while shown as preempted, or not at all."""
        if not active or (now := time.monotonic()) - self._asked < POLL_SECONDS:
            return set()
        self._asked = now
        if (states := slurm.job_states()) is None:
            return set()
        lost = (job for job in active if states.get(job, "PREEMPTED") == "PREEMPTED")
        self._lost_since = {job: self._lost_since.get(job, now) for job in lost}
        return {job for job, since in self._lost_since.items() if now - since > PATIENCE_SECONDS}
