"""What the rule files call. The driver answers from the config, and a cluster's job from its ticket."""

import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from corpusmill.core.environments.software import conda_file
from corpusmill.core.errors import UserError
from corpusmill.core.io.disks import explain
from corpusmill.core.provenance.redaction import redact
from corpusmill.core.settings import NAME_PATTERN
from corpusmill.core.steps.processes import PARENT_VARIABLE
from corpusmill.core.steps.step import Results
from corpusmill.workflow.seam.views import View

RESOURCES = (
    *("mem_mb", "runtime", "gpu", "gpu_model", "gres", "nodes", "tasks", "tasks_per_gpu", "mpi"),
    *("slurm_account", "slurm_partition"),
)
RESULTS_VARIABLE = "CORPUSMILL_RESULTS"
SCRIPTS = "scripts.json"
"""Among the tickets: the script of each step."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake prints a traceback for any exception, but lets an exit through."""
    try:
        yield
    except (UserError, OSError) as error:
        raise SystemExit(redact(f"Error: {explain(error, 'the results folder')}")) from None


def uses_conda(workflow: Any) -> bool:
    return any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)


def open_mill(workflow: Any, config: dict[str, Any]) -> "Mill":
    """`config` is Snakemake's own, which counts only where another workflow passes it to ours as a module."""
    with plain_errors():
        if workflow.is_main_process:
            from corpusmill.workflow.seam.driver import Driver

            return Driver(workflow, config if workflow.modifier.skip_configfile else None)
        from corpusmill.workflow.seam.queued import QueuedJob

        return QueuedJob(workflow)


class Mill(ABC):
    """Methods that take a step's name accept wildcards in it, as in `speech/{name}/train`."""

    name_pattern = NAME_PATTERN

    def __init__(self, workflow: Any, results: Results) -> None:
        self._workflow, self._results = workflow, results

    def result(self, path: str) -> str:
        return str(self._results.root / path)

    def receipt(self, step: str) -> str:
        return str(self._results.receipt(step))

    def log(self, step: str) -> str:
        return str(self._results.log(step))

    def launch(self, wildcards: Any) -> str:
        # With `exec` the launcher is Snakemake's own child, and so dies with it. Until it can take
        # Ctrl-C without a traceback it ignores that, and the driver ends it.
        python = shlex.quote(sys.executable)
        return f"trap '' INT; {PARENT_VARIABLE}=$PPID exec {python} -P -m corpusmill.core.launch"

    def build_command(self, wildcards: Any) -> str:
        need = [wildcards.environment, wildcards.device, wildcards.workers]
        base = "conda" if uses_conda(self._workflow) else "python"
        return shlex.join([sys.executable, "-P", "-m", "corpusmill.core.environments.software", *need, base])

    def no_conda(self, wildcards: Any) -> None:  # noqa: B027
        """For a rule that runs in the driver's own environment, as data steps do."""

    def rule_name(self, step: str) -> str:
        return step.replace("/", ".")

    def conda_to_prepare(self, wildcards: Any) -> str:
        return str(conda_file(wildcards.environment, wildcards.device))

    def inputs(self, step: str) -> Callable[[Any], dict[str, Any]]:
        return lambda wildcards: _ask(self._inputs, step, wildcards)

    def threads(self, step: str) -> Callable[[Any], int]:
        return lambda wildcards: _ask(self._threads, step, wildcards)

    def conda(self, step: str) -> Callable[[Any], str | None]:
        return lambda wildcards: _ask(self._conda, step, wildcards)

    def resources(self, step: str) -> dict[str, Callable[..., Any]]:
        """Memory, run time and GPUs, and how a scheduler is asked for them."""

        def one(key: str) -> Callable[..., Any]:
            return lambda wildcards, attempt: _ask(partial(self._resource, key, attempt), step, wildcards)

        return {key: one(key) for key in RESOURCES}

    def view(self, is_stale: Callable[[Results], bool], refresh: Callable[[Results], None]) -> View:
        return View(self._workflow, self._results, self.requested_receipts, is_stale, refresh)

    def target(self, name: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: _ask(self._target, name, wildcards)

    @abstractmethod
    def steps(self, *scripts: str) -> list[str]:
        """The names of the steps that run `scripts`. One whose outputs vary in number needs its own rule."""

    @abstractmethod
    def outputs(self, step: str) -> list[str]: ...

    @abstractmethod
    def _inputs(self, step: str) -> dict[str, Any]: ...

    @abstractmethod
    def _threads(self, step: str) -> int: ...

    @abstractmethod
    def _conda(self, step: str) -> str | None: ...

    @abstractmethod
    def _resource(self, key: str, attempt: int, step: str) -> Any: ...

    def _target(self, name: str) -> list[str]:
        return []

    def resolved_config(self, wildcards: Any) -> str:
        return ""

    def requested_receipts(self, wildcards: Any = None) -> list[str]:
        """For a target that comes after all the command's others."""
        return []


def _ask(question: Callable[[str], Any], pattern: str, wildcards: Any) -> Any:
    with plain_errors():
        return question(pattern.format_map(dict(wildcards.items())))
