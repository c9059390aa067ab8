"""A file that shows the results folder as it is, such as the report. It is no step, and calls for none."""

import atexit
from collections.abc import Callable
from typing import Any

from corpusmill.core.steps.step import Results


class View:
    def __init__(
        self,
        workflow: Any,
        results: Results,
        requested: Callable[[], list[str]],
        is_stale: Callable[[Results], bool],
        refresh: Callable[[Results], None],
    ) -> None:
        """`requested` gives the receipts of the command's other targets."""
        self._workflow, self._requested = workflow, requested
        self._is_stale, self._refresh = is_stale, refresh
        self._results = Results(results.root.absolute())  # Snakemake leaves its --directory before it exits.
        # Unlike `onsuccess` and `onerror`, this also follows an interrupt, and a run that had no job.
        atexit.register(self.refresh)

    def inputs(self, path: str) -> Callable[[Any], list[str]]:
        """Its rule comes last. It also runs when the view is stale, which no file's time would show."""

        def receipts(wildcards: Any) -> list[str]:
            if self._workflow.is_main_process and self._is_stale(self._results):
                self._workflow.dag.forcefiles.add(path)
            return self._requested()

        return receipts

    def refresh(self) -> None:
        workflow = self._workflow
        if workflow.is_main_process and workflow.executor_plugin and not workflow.output_settings.dryrun:
            self._refresh(self._results)
