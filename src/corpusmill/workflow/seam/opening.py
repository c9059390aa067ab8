"""The Snakefile's first call."""

import os
from typing import Any

from corpusmill.workflow import TRIAL_VARIABLE
from corpusmill.workflow.seam import patches
from corpusmill.workflow.seam.project import Project, plain_errors

# Each `use rule` reads a module's Snakefile again.
_opened: list[tuple[Any, Any, Project]] = []


def open_project(workflow: Any, config: dict[str, Any]) -> Project:
    """`config` is Snakemake's own, which counts only where another workflow passes it to ours as a module."""
    given = config if workflow.modifier.skip_configfile else None
    if known := [project for each, its, project in _opened if each is workflow and its == given]:
        return known[0]
    with plain_errors():
        patches.check_versions()
        project: Project
        if workflow.is_main_process and (targets := os.environ.pop(TRIAL_VARIABLE, None)):
            from corpusmill.workflow.seam.trial_driver import TrialDriver

            project = TrialDriver(workflow, targets.splitlines())
        elif workflow.is_main_process:
            from corpusmill.workflow.seam.driver import Driver

            project = Driver(workflow, given)
        else:  # It starts sooner without the families' settings.
            from corpusmill.workflow.seam.queued import QueuedJob

            project = QueuedJob(workflow)
    _opened.append((workflow, given, project))
    return project
