"""The workflow as a cluster's job loads it: from its plan and its spec, never from the config."""

import os
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json
from corpusmill.core.steps.job_specs import JobSpec, is_superseded, read_spec, specs_folder
from corpusmill.core.steps.step import Results
from corpusmill.workflow.seam.patches import Outcome
from corpusmill.workflow.seam.project import OWN_RULES, RESULTS_VARIABLE, Project, Rule


class QueuedJob(Project):
    def __init__(self, workflow: Any) -> None:
        if RESULTS_VARIABLE not in os.environ:
            raise UserError(
                "This job has none of the driver's variables. Submit jobs with them, as `qsub -V` does."
            )
        super().__init__(workflow, Results(Path(os.environ[RESULTS_VARIABLE])))

    def _own_rules(self) -> list[Rule]:
        listing = specs_folder(self._results) / OWN_RULES
        return [Rule(*each) for each in read_json(listing)] if listing.exists() else []

    def _inputs(self, step: str) -> dict[str, Any]:
        """The driver has waited for them, and tells the job to do so too."""
        return {}

    def _threads(self, step: str) -> int:
        return self._spec(step).threads

    def _conda(self, step: str) -> str | None:
        return self._spec(step).conda

    def _resource(self, key: str, attempt: int, step: str) -> Any:
        return self._spec(step).resources.get(key)

    def _spec(self, step: str) -> JobSpec:
        if (spec := read_spec(self._results, step)) is None:
            raise UserError(
                f"This job cannot read its files in {self._results.root}. Put it on a shared disk."
            )
        return spec

    def starts(self, job: Any, may_skip: bool) -> Outcome:
        """Snakemake is about to delete the step's outputs, which may by now be another job's."""
        if (step := self.step_of(job)) and is_superseded(read_spec(self._results, step)):
            raise WorkflowError(f"A later run has taken up {step}, so this job has nothing to do.")
        return "runs"
