"""The driver's side of each job: here or in the queue, its ticket, and whether to try it again."""

import os
import sys
import time
import uuid
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from corpusmill.core.environments import venvs
from corpusmill.core.environments.software import conda_file
from corpusmill.core.io.files import write_json, write_text
from corpusmill.core.io.locks import is_held
from corpusmill.core.steps.attempts import Attempts
from corpusmill.core.steps.job_specs import RUN_VARIABLE, Ticket, tickets_folder, write_ticket
from corpusmill.core.steps.step import Step
from corpusmill.workflow.cluster import slurm, slurm_watch
from corpusmill.workflow.cluster.placement import Placement, Scheduler
from corpusmill.workflow.config.model import Config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.seam import hooks
from corpusmill.workflow.seam.project import RESOURCES, RESULTS_VARIABLE, SCRIPTS, plain_errors, uses_conda

PYTHON_VARIABLE = "CORPUSMILL_DRIVER_PYTHON"
"""The generic profile's commands are run with it."""
ORPHAN_SECONDS = 60
TIDYING_SECONDS = 5
"""For the Snakemake inside a stopped job to delete that job's outputs, and not the next one's."""


class Dispatcher:
    def __init__(self, workflow: Any, config: Config, graph: Graph) -> None:
        self._workflow, self._config, self._graph, self._results = workflow, config, graph, config.folder
        self.executor = "local"
        self.started: dict[str, Ticket] = {}
        """The last ticket of each step. A dry run fills it too."""
        self._run = os.environ[RUN_VARIABLE] = uuid.uuid4().hex
        os.environ.update({RESULTS_VARIABLE: str(self._results.root), PYTHON_VARIABLE: sys.executable})
        hooks.install(workflow, self._results, self)

    @cached_property
    def placement(self) -> Placement:
        """Snakemake knows its executor only once the workflow is loaded."""
        given = self._workflow.resource_settings._parsed_default_resources
        defaults = {key: str(given[key].raw).strip("'\"") for key in RESOURCES if key in given}
        return Placement(self._config, self._graph, self._run, self._scheduler(), defaults)

    def _scheduler(self) -> Scheduler | None:
        if self.executor in ("local", "dryrun", "touch"):
            return None
        return "slurm" if self.executor == "slurm" else "other"

    @property
    def uses_conda(self) -> bool:
        return uses_conda(self._workflow)

    def conda(self, step: Step) -> str | None:
        if not self.uses_conda or not step.environment or venvs.is_the_sites(step.environment):
            return None
        return str(conda_file(step.environment, self.placement.device(step)))

    def runs_locally(self, step: str, job: Any) -> bool:
        if (ticket := self.started.get(step)) and ticket.attempt == job.attempt:
            return not ticket.queued
        with plain_errors():
            return not self.placement.is_queued(self._graph.steps[step], job.attempt)

    def is_given_up(self, step: str, job: Any) -> bool:
        if not (ticket := self.started.get(step)):
            return False
        verdict = Attempts(self._results, step, self._run).verdict(job.attempt, ticket.trains)
        if verdict:
            with suppress(OSError):  # The disk may be full.
                write_text(self._results.failure(step), f"Error in {step}: {verdict}\n")
        return verdict is not None

    def starts(self, step: str, job: Any) -> None:
        found, placement = self._graph.steps[step], self.placement
        ticket = self.started[step] = Ticket(
            run=self._run,
            attempt=job.attempt,
            trains=found.stage == "train",
            queued=placement.is_queued(found, job.attempt) if self._workflow.dryrun else not job.is_local,
            device=placement.device(found),
            nodes=placement.nodes(found),
            threads=job.threads,
            conda=self.conda(found),
            resources={
                key: job.resources.get(key) for key in RESOURCES if job.resources.get(key) is not None
            },
        )
        if self._workflow.dryrun:
            return
        if ticket.queued:
            _ = self._ready_for_the_queue
        is_taken = is_held(self._results.lock(step))
        write_ticket(self._results, step, ticket)
        if is_taken:
            _wait_for_orphan(self._results.lock(step), step)

    @cached_property
    def _ready_for_the_queue(self) -> bool:
        # A job's Snakemake would parse them as they are by then, even in the middle of an edit.
        self._workflow.config_settings.configfiles = []
        folder = tickets_folder(self._results)
        write_json(folder / SCRIPTS, {name: step.script for name, step in self._graph.steps.items()})
        if self.placement.scheduler == "slurm":
            slurm.keep_configuration(folder / "bin")
            slurm_watch.install()
        return True


def _wait_for_orphan(lock: Path, step: str) -> None:
    """A killed driver's job ends when it sees the new ticket. If not, the new job waits for the lock."""
    print(f"[{step}] stopping the job that an earlier run left behind", file=sys.stderr)
    try:
        with FileLock(lock, timeout=ORPHAN_SECONDS):
            time.sleep(TIDYING_SECONDS)
    except Timeout:
        return
