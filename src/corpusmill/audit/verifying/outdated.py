"""Whether the config and the raw files, as they are now, still call for the results that are there."""

from collections.abc import Iterator
from contextlib import chdir

from corpusmill.audit.findings import Finding, note
from corpusmill.audit.missing_runs import as_gathered
from corpusmill.audit.runs import Run
from corpusmill.core.errors import UserError
from corpusmill.core.io.digests import DigestCache
from corpusmill.core.provenance.causes import plan_changes
from corpusmill.core.provenance.lineage import RESOLVED
from corpusmill.core.steps.step import Results
from corpusmill.workflow.config.loading import load_config
from corpusmill.workflow.graph import Graph
from corpusmill.workflow.planning.explanations import in_words


def outdated_steps(run: Run) -> Iterator[Finding]:
    """By the config through which the run was found, or else by its own."""
    files = run.configfiles or [(run.root / RESOLVED).absolute()]
    results = Results(run.root.absolute())
    try:
        with chdir(run.project):
            config = load_config(files)
            graph, digests = Graph(config, built=results), DigestCache(config.folder.root)
            steps = (as_gathered(run, step, config.runs) for step in graph.steps.values())
            plans = {step.name: step.plan(digests) for step in steps if step.name in run.receipts}
    except UserError as error:
        yield note(
            "config_unchecked", None, None, f"The results were not set against {files[0].name}: {error}"
        )
        return
    for name, plan in plans.items():
        if (ran := run.receipts[name]["plan"]) != plan:
            changes = plan_changes(ran, plan)
            causes = "; ".join(in_words(config, graph.steps[name], each) for each in changes)
            if all(
                each.kind == "revision" for each in changes
            ):  # The config is still the one that made them.
                yield note("outdated", name, None, f"{causes}. A replay needs the release that ran the step.")
                continue
            remedy = "Run again, or undo that."
            remedy += " To export them by the config that made them, name the results folder." * bool(
                run.configfiles
            )
            yield Finding("outdated", name, None, f"These results are outdated: {causes}. {remedy}")
