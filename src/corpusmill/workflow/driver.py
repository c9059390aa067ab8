"""What the Snakefile and the rule files call. All that we assume of Snakemake's internals is here."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from corpusmill.core import environments
from corpusmill.core.errors import UserError
from corpusmill.core.files import write_if_changed
from corpusmill.core.lineage import RESOLVED, write_outline
from corpusmill.core.machine import platform_name, resolve_device
from corpusmill.core.redaction import redact
from corpusmill.core.settings import NAME_PATTERN
from corpusmill.core.steps import Results, Step
from corpusmill.workflow.graph import TARGETS, Graph
from corpusmill.workflow.loading import load_config, resolved_text
from corpusmill.workflow.plans import Plans
from corpusmill.workflow.views import View

# `corpusmill run` names the config files here. Given --configfile, Snakemake would first parse them itself.
CONFIG_VARIABLE = "CORPUSMILL_CONFIGFILES"


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake prints a traceback for any exception, but lets an exit through."""
    try:
        yield
    except (UserError, OSError) as error:
        raise SystemExit(redact(f"Error: {error}")) from None


class Driver:
    """Loading one checks the config. The first step that is asked for brings the plans up to date.

    Methods that take a step's name accept wildcards in it, as in `speech/{name}/train`.
    """

    name_pattern = NAME_PATTERN

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._started = time.time()
        with plain_errors():
            named = workflow.config_settings.configfiles or os.environ.get(CONFIG_VARIABLE, "").splitlines()
            self._config = load_config([Path(file) for file in named], workflow.config_settings.config)
            self._results = self._config.folder
            self._graph = Graph(self._config)

    @cached_property
    def _pending(self) -> set[str]:
        """Takes the folder. The target `report` asks for no step, and so works beside a run."""
        # A cluster job loads the workflow again, and must leave the plans as the driver wrote them.
        if not self._workflow.is_main_process:
            return set()
        plans = Plans(self._graph, self._results, self._graph.steps.values())
        if self._take_folder():
            plans.write()
        if not self._workflow.output_settings.dryrun:
            write_if_changed(self._results.root / RESOLVED, resolved_text(self._config))
            write_outline(self._results, self._graph.steps)
        return plans.pending

    def _take_folder(self) -> bool:
        """Unlike Snakemake's own lock, this one ends with the process, so a kill leaves nothing to unlock."""
        self._lock = FileLock(self._results.lock("driver"), thread_local=False)
        try:
            self._lock.acquire(timeout=2)
        except Timeout:
            if self._workflow.output_settings.dryrun:
                return False
            raise UserError(
                f"Another run is at work in {self._results.root}. Wait for it, or stop it; "
                "`corpusmill status` shows how far it is."
            ) from None
        return True

    def result(self, path: str) -> str:
        return str(self._results.root / path)

    def receipt(self, step: str) -> str:
        return str(self._results.receipt(step))

    def log(self, step: str) -> str:
        return str(self._results.log(step))

    def launch(self, wildcards: Any) -> str:
        # With `exec` the launcher is Snakemake's own child, and so dies with it.
        return f"exec {shlex.quote(sys.executable)} -P -m corpusmill.core.launch"

    def threads(self, step: str) -> Callable[[Any], int]:
        return lambda wildcards: (found := self._step(step, wildcards)).threads * found.workers

    def inputs(self, step: str) -> Callable[[Any], dict[str, Any]]:
        def named_inputs(wildcards: Any) -> dict[str, Any]:
            found = self._step(step, wildcards)
            named = {key: list(map(self.result, paths)) for key, paths in found.inputs.items()}
            return {"plan": str(self._results.plan(found.name)), **named, "checked": self._gate(found)}

        return named_inputs

    def steps(self, *scripts: str) -> list[str]:
        """The names of the steps that run `scripts`. One whose outputs vary in number needs its own rule."""
        return [name for name, step in self._graph.steps.items() if step.script in scripts]

    def outputs(self, step: str) -> list[str]:
        return list(map(self.result, self._graph.steps[step].outputs.values()))

    def target(self, name: str) -> Callable[[Any], list[str]]:
        def files(wildcards: Any) -> list[str]:
            with plain_errors():
                steps = self._graph.target(name)
            for home, why in self._graph.unbuildable.items() if name == "all" else ():
                print(f"Skipping {home}, and building the rest: {why}", file=sys.stderr)
            return [
                file
                for step in steps
                for file in (*map(self.result, step.outputs.values()), self.receipt(step.name))
            ]

        return files

    def view(self, is_stale: Callable[[Results], bool], refresh: Callable[[Results], None]) -> View:
        def requested() -> list[str]:
            return [self.receipt(step.name) for step in self._requested]

        return View(self._workflow, self._results, requested, is_stale, refresh)

    def _step(self, pattern: str, wildcards: Any) -> Step:
        name = pattern.format_map(dict(wildcards.items()))
        with plain_errors():
            _ = self._pending
            if name not in self._graph.steps:
                raise UserError(f"The config calls for no step {name}. Check the target's spelling.")
            step = self._graph.steps[name]
            if step.environment and (problem := environments.unavailable(step.environment)):
                raise UserError(f"{name} cannot run here: {problem}")
        return step

    def _gate(self, step: Step) -> list[str]:
        """A trainer waits for all data of this run, so that any fault in it is found first.

        A finished trainer waits for nothing: Snakemake would run it again after any of those steps.
        """
        if step.stage != "train" or step.name not in self._pending:
            return []
        own = self._graph.of_model("/".join(step.name.split("/")[:2]))
        return [
            self.receipt(other.name)
            for other in self._graph.with_ancestors([*own, *self._requested])
            if other.stage in ("data", "fetch") and other.name in self._pending
        ]

    @cached_property
    def _requested(self) -> list[Step]:
        """The steps behind the command's targets. Snakemake knows those only once the workflow is loaded."""
        by_file = {Path(self.result(path)).absolute(): step for path, step in self._graph.producers.items()}
        steps = []
        with plain_errors():
            for target in map(str, self._workflow.dag_settings.targets or ["all"]):
                if target in TARGETS:
                    steps += self._graph.target(target)
                elif step := by_file.get(Path(target).absolute()):
                    steps.append(step)
        return self._graph.with_ancestors(steps)

    def announce(self) -> None:
        """Say what will be downloaded. Each job builds its environment, after the data has been checked."""
        if not self._workflow.local_exec:
            return
        with plain_errors():
            locks = {
                environments.choose_lock(
                    step.environment, resolve_device(step.settings.get("device", "auto")), step.workers
                )
                for step in self._requested
                if step.environment
                and step.name in self._pending
                and not environments.site_python(step.environment)
            }
        if missing := sorted((lock for lock in locks if not lock.built), key=lambda lock: lock.name):
            sizes = ", ".join(f"{lock.name} {lock.download_mb:,} MB" for lock in missing)
            total = sum(lock.download_mb for lock in missing)
            if platform_name() != "linux-x86_64":
                sizes += " (as measured on linux-x86_64)"
            print(
                f"This run will download about {total:,} MB, once, into {missing[0].folder.parent}: {sizes}.",
                file=sys.stderr,
            )

    def conclude(self) -> None:
        from corpusmill.workflow.tables import print_scores

        requested = {step.name for step in self._requested}
        print_scores(
            self._graph, self._results, [home for home in self._graph.models if f"{home}/score" in requested]
        )

    def repeat_failures(self) -> None:
        """So that the cause is the last thing on the screen, below Snakemake's own account."""
        for name in self._graph.steps:
            failure = self._results.failure(name)
            if failure.exists() and failure.stat().st_mtime >= self._started - 1:
                print(f"\n{failure.read_text(encoding='utf-8')}", file=sys.stderr)
