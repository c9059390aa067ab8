"""The workflow as the driver loads it: from the config."""

import os
import sys
import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from corpusmill.core.environments import venvs
from corpusmill.core.errors import UserError
from corpusmill.core.io.files import write_if_changed
from corpusmill.core.machine import resolve_device
from corpusmill.core.provenance.lineage import RESOLVED, write_outline
from corpusmill.core.steps.step import Step
from corpusmill.corpora.references import ReferenceCache
from corpusmill.corpora.sources.addresses import hand_over
from corpusmill.workflow import CONFIG_VARIABLE, preparation
from corpusmill.workflow.cluster.demands import row_of
from corpusmill.workflow.config.loading import check_config, load_config, resolved_text
from corpusmill.workflow.graph import TARGETS, Graph
from corpusmill.workflow.plans import Plans
from corpusmill.workflow.raw_files import RawFiles, named_by
from corpusmill.workflow.seam.dispatch import Dispatcher
from corpusmill.workflow.seam.project import RESOURCES, Mill, plain_errors


class Driver(Mill):
    """Loading one checks the config. The first step that is asked for brings the plans up to date."""

    latest: "Driver | None" = None
    """For `corpusmill check`, which looks at what a dry run found."""

    def __init__(self, workflow: Any, given: dict[str, Any] | None = None) -> None:
        self._started = time.time()
        named = workflow.config_settings.configfiles or os.environ.get(CONFIG_VARIABLE, "").splitlines()
        if given is None:
            self.config = load_config([Path(file) for file in named], workflow.config_settings.config)
        else:
            self.config = check_config(given, "the module's config")
        super().__init__(workflow, self.config.folder)
        self._references = ReferenceCache(self._results.root)
        self.graph = Graph(self.config, self._references)
        hand_over(self.graph.downloads.beyond_plans(), self.config.mirror)
        self.dispatcher = Dispatcher(workflow, self.config, self.graph)
        self._asked: tuple[tuple[str, int], dict[str, Any]] | None = None
        Driver.latest = self

    @cached_property
    def _pending(self) -> set[str]:
        """Takes the folder. The target `report` asks for no step, and so works beside a run."""
        plans = Plans(self.graph, self._results, self.graph.steps.values())
        if self._take_folder():
            plans.write()
            self._references.save()
        if not self._workflow.output_settings.dryrun:
            write_if_changed(self._results.root / RESOLVED, resolved_text(self.config))
            write_outline(self._results, self.graph.steps)
        return plans.pending

    def resolved_config(self, wildcards: Any) -> str:
        with plain_errors():
            _ = self._pending
        return resolved_text(self.config)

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

    def steps(self, *scripts: str) -> list[str]:
        return [name for name, step in self.graph.steps.items() if step.script in scripts]

    def outputs(self, step: str) -> list[str]:
        return list(map(self.result, self.graph.steps[step].outputs.values()))

    def _inputs(self, step: str) -> dict[str, Any]:
        found = self._step(step)
        named = {key: list(map(self.result, paths)) for key, paths in found.inputs.items()}
        return {"plan": str(self._results.plan(step)), **named, "checked": self._gate(found)}

    def _threads(self, step: str) -> int:
        return self.dispatcher.placement.threads(self._step(step))

    def _conda(self, step: str) -> str | None:
        return self.dispatcher.conda(self._step(step))

    def _resource(self, key: str, attempt: int, step: str) -> Any:
        # Snakemake asks for a job's resources one by one, and again once its inputs are made.
        question = (step, attempt)
        if self._asked is None or self._asked[0] != question or key not in self._asked[1]:
            resources = self.dispatcher.placement.resources(self._step(step), attempt)
            self._asked = question, dict.fromkeys(RESOURCES) | resources
        return self._asked[1].pop(key)

    def _target(self, name: str) -> list[str]:
        if name == "prepare":
            return self._preparations()
        steps = self.graph.target(name)
        for home, why in self.graph.unbuildable.items() if name == "all" else ():
            print(f"Skipping {home}, and building the rest: {why}", file=sys.stderr)
        return [file for step in steps for file in (*self.outputs(step.name), self.receipt(step.name))]

    def _preparations(self) -> list[str]:
        steps = self.graph.target("all")
        fetches = [step.name for step in steps if row_of(step)["network"]]
        fetched = [file for step in fetches for file in (*self.outputs(step), self.receipt(step))]
        wanted = preparation.needs(steps, self.dispatcher.placement)
        return [*fetched, *(self.result(".prepared/" + "-".join(map(str, need))) for need in wanted)]

    def requested_receipts(self, wildcards: Any = None) -> list[str]:
        return [self.receipt(step.name) for step in self._requested]

    def _step(self, name: str) -> Step:
        pending = self._pending
        if name not in self.graph.steps:
            raise UserError(f"The config calls for no step {name}. Check the target's spelling.")
        step = self.graph.steps[name]
        if step.environment and (problem := venvs.unavailable(step.environment)):
            raise UserError(f"{name} cannot run here: {problem}")
        if name in pending:
            self._raw_files.refuse_to_replace(step, self._results)
        return step

    @cached_property
    def _raw_files(self) -> RawFiles:
        return RawFiles(named_by(self.graph.steps.values()))

    def _gate(self, step: Step) -> list[str]:
        """A trainer waits for all data of this run, so that any fault in it is found first.

        A finished trainer waits for nothing: Snakemake would run it again after any of those steps.
        """
        if step.stage != "train" or step.name not in self._pending:
            return []
        own = self.graph.of_model("/".join(step.name.split("/")[:2]))
        return [
            self.receipt(other.name)
            for other in self.graph.with_ancestors([*own, *self._requested])
            if other.stage in ("data", "fetch") and other.name in self._pending
        ]

    @cached_property
    def _requested(self) -> list[Step]:
        """The steps behind the command's targets. Snakemake knows those only once the workflow is loaded."""
        by_file = {Path(self.result(path)).absolute(): step for path, step in self.graph.producers.items()}
        steps = []
        with plain_errors():
            targets = list(map(str, self._workflow.dag_settings.targets or ["all"]))
            # An audit must not mend what it is to judge, so it builds only where nothing was ever built.
            if targets == ["audit"] and not any((self._results.root / "receipts").rglob("*.json")):
                targets = ["all"]
            for target in targets:
                if target in TARGETS:
                    steps += self.graph.target(target)
                elif step := by_file.get(Path(target).absolute()):
                    steps.append(step)
        return self.graph.with_ancestors(steps)

    def announce(self) -> None:
        """Before any job: refuse what can never run, and say what will be downloaded."""
        with plain_errors():
            placement = self.dispatcher.placement
            steps = [step for step in self._requested if step.name in self._pending]
            for step in steps:
                if not placement.scheduler:
                    resolve_device(placement.device(step))
                elif misfit := placement.misfit(step):
                    raise UserError(misfit)
            for warning in self.warnings(steps):
                print(f"Warning: {warning}", file=sys.stderr)
            if placement.scheduler and (note := placement.note_on_devices(steps)):
                print(note, file=sys.stderr)
            if not self.dispatcher.uses_conda:
                preparation.announce_downloads(wanted := preparation.needs(steps, placement))
                # Here each job builds its own, once the data is checked. A cluster's nodes may be offline.
                preparation.build(wanted if placement.scheduler else ())

    def warnings(self, steps: Iterable[Step]) -> list[str]:
        """Of the entries that these steps train."""
        homes = {"/".join(step.name.split("/")[:2]) for step in steps if step.stage == "train"}
        entries = ((home, entry) for home, entry in self.config.models() if home in homes)
        return [f"{home}: {each}" for home, entry in entries for each in entry.warnings()]

    def conclude(self) -> None:
        from corpusmill.workflow.tables import print_scores

        requested = {step.name for step in self._requested}
        print_scores(
            self.graph, self._results, [home for home in self.graph.models if f"{home}/score" in requested]
        )

    def repeat_failures(self) -> None:
        """So that the cause is the last thing on the screen, below Snakemake's own account."""
        for name in self.graph.steps:
            failure = self._results.failure(name)
            if failure.exists() and failure.stat().st_mtime >= self._started - 1:
                print(f"\n{failure.read_text(encoding='utf-8')}", file=sys.stderr)
