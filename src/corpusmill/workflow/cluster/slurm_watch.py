"""Noticing the jobs that Snakemake's Slurm plugin would wait for for ever.

It takes a job that was preempted, or that Slurm no longer lists, for one that is still running.
"""

import time
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any

PATIENCE_SECONDS = 120
"""For Slurm to requeue a preempted job itself, or for its accounts to catch up."""
# The plugin asks ever less often, but trusts squeue only to remember a job for this many first intervals.
LONGEST_INTERVAL = 3


class Watch:
    def __init__(self) -> None:
        self._lost_since: dict[str, float] = {}

    def mended(self, states: Mapping[str, str], active: Iterable[str], now: float) -> dict[str, str]:
        """Slurm's answer, in which the jobs that have been lost for a while count as cancelled."""
        lost = (job for job in active if states.get(job, "PREEMPTED") == "PREEMPTED")
        self._lost_since = {job: self._lost_since.get(job, now) for job in lost}
        over = (job for job, since in self._lost_since.items() if now - since > PATIENCE_SECONDS)
        return {**states, **dict.fromkeys(over, "CANCELLED")}


def install() -> None:
    import snakemake_executor_plugin_slurm as plugin

    check, query, watch = plugin.Executor.check_active_jobs, plugin.query_job_status, Watch()
    active: list[str] = []

    async def checked(executor: Any, jobs: list[Any]) -> AsyncIterator[Any]:
        active[:] = [job.external_jobid for job in jobs]
        async for job in check(executor, jobs):
            yield job
        longest = LONGEST_INTERVAL * executor.workflow.executor_settings.init_seconds_before_status_checks
        executor.next_seconds_between_status_checks = min(
            executor.next_seconds_between_status_checks, longest
        )

    async def queried(*arguments: Any) -> Any:
        states, seconds = await query(*arguments)
        return None if states is None else watch.mended(states, active, time.monotonic()), seconds

    plugin.Executor.check_active_jobs, plugin.query_job_status = checked, queried
