"""What we need for each job, and Snakemake decides by the rule or the workflow, or keeps to itself."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from snakemake.api import DAGApi
from snakemake.jobs import Job
from snakemake.persistence import NO_PARAMS_CHANGE, PersistenceBase
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake_interface_executor_plugins import utils as job_commands

from corpusmill.core.steps.step import Results
from corpusmill.workflow.seam import endings


class Hooks(Protocol):
    executor: str
    """The one that was asked for, which a dry run only stands in for. It is set after the workflow loads."""

    def runs_locally(self, step: str, job: Any) -> bool:
        """Although its rule is no `localrule`."""

    def is_given_up(self, step: str, job: Any) -> bool:
        """Asked once a job has failed. Each further retry would wait in the queue, only to exit."""

    def starts(self, step: str, job: Any) -> None:
        """Called just before a job is run or submitted, when its resources are final."""


def install(workflow: Any, results: Results, hooks: Hooks) -> None:
    """Jobs of other rules, as in a workflow that uses ours as a module, are left as they are."""
    endings.install()
    plans = results.root / "plans"

    def step_of(job: Any) -> str | None:
        plan = job.input.get("plan") if job.dag.workflow is workflow else None
        if not isinstance(plan, str) or not Path(plan).is_relative_to(plans):
            return None
        return Path(plan).relative_to(plans).as_posix().removesuffix(".json")

    is_local, restart_times, run = Job.is_local.fget, Job.restart_times.fget, JobScheduler.run

    def local(job: Any) -> bool:
        return bool(is_local(job) or ((step := step_of(job)) and hooks.runs_locally(step, job)))

    def retries(job: Any) -> int:
        allowed: int = restart_times(job)
        return 0 if allowed and (step := step_of(job)) and hooks.is_given_up(step, job) else allowed

    def start(scheduler: Any, jobs: list[Any], executor: Any = None) -> None:
        for job in (member for each in jobs for member in (each.jobs if each.is_group() else [each])):
            if step := step_of(job):
                hooks.starts(step, job)
                endings.launchers.add(job.jobid)
                # Snakemake deletes the outputs next. A kill must not leave half of one beside its receipt.
                if not (workflow.dryrun or workflow.touch):
                    results.receipt(step).unlink(missing_ok=True)
        run(scheduler, jobs, executor)

    Job.is_local, Job.restart_times, JobScheduler.run = property(local), property(retries), start
    _note_the_executor(hooks)
    _rerun_by_plans_alone(step_of)
    _quote_for_the_shell()


def _note_the_executor(hooks: Hooks) -> None:
    execute = DAGApi.execute_workflow

    def noted(api: Any, executor: str = "local", *more: Any, **settings: Any) -> None:
        hooks.executor = executor
        execute(api, executor, *more, **settings)

    DAGApi.execute_workflow = noted


def _quote_for_the_shell() -> None:
    """A queued job's paths are quoted by Python's rules, under which a `'` lays a `$` open to the shell."""
    given = job_commands.format_cli_value

    def quoted(value: Any, quote: bool = False, base64_encode: bool = False) -> Any:
        word = given(value, quote, base64_encode)
        return shlex.quote(value) if quote and isinstance(value, str) and word == repr(value) else word

    job_commands.format_cli_value = quoted


def _rerun_by_plans_alone(step_of: Callable[[Any], str | None]) -> None:
    """Our profile turns these triggers off, but a workflow that uses ours as a module has its own profile."""

    def never(name: str, unchanged: Any) -> None:
        changed = getattr(PersistenceBase, name)

        def ask(persistence: Any, job: Any, file: Any = None) -> Any:
            return unchanged if step_of(job) else changed(persistence, job, file)

        setattr(PersistenceBase, name, ask)

    never("params_changed", NO_PARAMS_CHANGE)
    for name in ("input_changed", "code_changed", "software_stack_changed"):
        never(name, ())
