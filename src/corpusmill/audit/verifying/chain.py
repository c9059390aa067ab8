"""Whether the receipts are whole, and lead from each score back to raw files without a gap."""

from collections.abc import Container, Iterator

from corpusmill.audit.findings import Finding, note
from corpusmill.audit.runs import Run, digests_of
from corpusmill.core.errors import counted
from corpusmill.core.provenance.causes import plan_causes
from corpusmill.core.provenance.lineage import OUTLINE, RESOLVED
from corpusmill.core.provenance.receipts import is_edited


def check_receipts(run: Run) -> Iterator[Finding]:
    lineage = run.lineage
    for step in lineage.damaged:
        message = "This receipt cannot be read: it was edited or cut short."
        yield Finding("damaged_receipt", step, _receipt(step), message, step not in lineage.left_over)
    unsealed = []
    for step, receipt in lineage.receipts.items():
        if not {"seal", "ended"} & receipt.keys():
            unsealed.append(step)
        elif is_edited(receipt):
            yield Finding("edited_receipt", step, _receipt(step), "This receipt no longer matches its seal.")
    if unsealed:
        message = f"An edit would not show in {counted(len(unsealed), 'receipt')} without a seal."
        yield note("unsealed", None, None, message)


def check_links(run: Run, running: Container[str]) -> Iterator[Finding]:
    gaps: dict[tuple[str | None, str], str] = {}
    for step, receipt in run.receipts.items():
        for file in (file for files in receipt["inputs"].values() for file in files):
            parent = run.lineage.producer(file["path"])
            if parent not in run.receipts:
                gaps.setdefault((parent, _receipt(parent) if parent else file["path"]), step)
                continue
            written = {each["path"]: each["sha256"] for each in run.receipts[parent]["outputs"].values()}
            if written.get(file["path"], file["sha256"]) != file["sha256"] and step not in running:
                message = f"The step read another version of this than {parent} last wrote. Run it again."
                yield Finding("stale", step, file["path"], message)
    for (parent, path), child in gaps.items():
        if parent not in run.lineage.damaged:
            why = "The step is running again" if parent in running else "No receipt vouches for what it read"
            yield Finding("open_chain", parent, path, f"The chain from {child} breaks off here. {why}.")


def check_config(run: Run) -> Iterator[Finding]:
    """A replay starts from config.resolved.yaml, so that must be the config of these results."""
    lineage = run.lineage
    if lineage.outline:
        (found,) = digests_of([run.root / RESOLVED]).values()
        if found != lineage.outline["config_sha256"]:
            state = "changed" if found else "missing"
            yield Finding(state, None, RESOLVED, f"The run's config is not as it was written: it is {state}.")
    elif (run.root / OUTLINE).exists():
        yield Finding("changed", None, OUTLINE, "The list of the run's steps cannot be read.")
    elif run.receipts:
        yield Finding(
            "missing", None, OUTLINE, "The list of the run's steps, and its config's digest, is gone."
        )
    for step, receipt in run.receipts.items():
        if causes := list(plan_causes(receipt["plan"], lineage.plans.get(step) or receipt["plan"])):
            yield note(
                "outdated", step, None, f"The step is due to run again: {'; '.join(map(str, causes))}."
            )


def _receipt(step: str) -> str:
    return f"receipts/{step}.json"
