"""The workflow as a cluster's job loads it: from its plan and its ticket, never from the config."""

import os
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_json
from corpusmill.core.steps.job_specs import Ticket, is_superseded, read_ticket, tickets_folder
from corpusmill.core.steps.step import Results
from corpusmill.workflow.seam import hooks
from corpusmill.workflow.seam.project import RESULTS_VARIABLE, SCRIPTS, Mill, plain_errors


class QueuedJob(Mill):
    executor = "local"

    def __init__(self, workflow: Any) -> None:
        if RESULTS_VARIABLE not in os.environ:
            raise UserError(
                "This job has none of the driver's variables. Submit jobs with them, as `qsub -V` does."
            )
        super().__init__(workflow, Results(Path(os.environ[RESULTS_VARIABLE])))
        hooks.install(workflow, self._results, self)

    def steps(self, *scripts: str) -> list[str]:
        listing = tickets_folder(self._results) / SCRIPTS
        return [
            step
            for step, script in (read_json(listing) if listing.exists() else {}).items()
            if script in scripts
        ]

    def outputs(self, step: str) -> list[str]:
        return list(map(self.result, read_json(self._results.plan(step))["outputs"].values()))

    def _inputs(self, step: str) -> dict[str, Any]:
        """The driver has waited for the others, and tells the job to do so too."""
        return {"plan": str(self._results.plan(step))}

    def _threads(self, step: str) -> int:
        return self._ticket(step).threads

    def _conda(self, step: str) -> str | None:
        return self._ticket(step).conda

    def _resource(self, key: str, attempt: int, step: str) -> Any:
        return self._ticket(step).resources.get(key)

    def _ticket(self, step: str) -> Ticket:
        if (ticket := read_ticket(self._results, step)) is None:
            raise UserError(
                f"This job cannot read its files in {self._results.root}. Put it on a shared disk."
            )
        return ticket

    def runs_locally(self, step: str, job: Any) -> bool:
        return False

    def is_given_up(self, step: str, job: Any) -> bool:
        return False

    def starts(self, step: str, job: Any) -> None:
        """Snakemake is about to delete the step's outputs, which may by now be another job's."""
        with plain_errors():
            if is_superseded(self._ticket(step)):
                raise UserError(f"A later run has taken up {step}, so this job has nothing to do.")
