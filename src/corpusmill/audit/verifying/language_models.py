"""Whether a language model's text quotes what is scored. Only its step's script knows how that is spelt."""

import runpy
from collections.abc import Container, Iterator

from corpusmill.audit.findings import Finding, note
from corpusmill.audit.rescoring import recorded_job
from corpusmill.audit.runs import Run
from corpusmill.audit.stored import rows
from corpusmill.core.errors import counted
from corpusmill.core.home import WORKFLOW
from corpusmill.core.steps.kinds import by_script
from corpusmill.core.steps.step import Plan
from corpusmill.corpora.steps import records_of


def is_language_model(plan: Plan) -> bool:
    """A receipt may be a stranger's, so it is our own rules that are asked."""
    kind = by_script().get(plan["script"])
    return bool(kind and "arpa" in kind.output)


def quotations(
    run: Run, step: str, file: str, home: str, scoring: Plan, intact: Container[str]
) -> Iterator[Finding]:
    receipt = run.receipts[step]
    if not (job := recorded_job(run, receipt, receipt["plan"]["raw"])):
        yield note("leaks_unchecked", step, file, "The labels that this text is spelt in are not here.")
        return
    leaked_rows = runpy.run_path(str(WORKFLOW / "scripts" / receipt["plan"]["script"]))["leaked_rows"]
    for corpus, split in scoring["settings"]["splits"]:
        (records,) = records_of([corpus])
        text = (row.data for row in rows(run.root / file))
        if records in intact and (found := leaked_rows(job, text, run.root / records)):
            message = (
                f"This language model's text has {counted(len(found), 'sentence')} from {corpus}, a {split} "
                f"corpus of {home}. The first is row {found[0]:,}. Set `drop_leaks: true` on the model."
            )
            yield Finding("leak", step, file, message, is_problem=split == "test")
