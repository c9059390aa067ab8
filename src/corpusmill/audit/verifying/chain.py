"""Whether the receipts are whole, and lead from each score back to raw files without a gap."""

from collections.abc import Container, Iterator

from corpusmill.audit.findings import Finding, note
from corpusmill.audit.runs import Run, digests_of
from corpusmill.core.io.digests import digest_value
from corpusmill.core.provenance.causes import plan_causes
from corpusmill.core.provenance.lineage import OUTLINE, RESOLVED
from corpusmill.core.provenance.receipts import Receipt, is_edited
from corpusmill.core.steps.step import LINKED, is_link


def check_receipts(run: Run) -> Iterator[Finding]:
    lineage = run.lineage
    for step in lineage.damaged:
        message = "This receipt cannot be read: it was edited or cut short."
        yield Finding("damaged_receipt", step, _receipt(step), message, step not in lineage.left_over)
    for step, receipt in lineage.receipts.items():
        if fault := receipt_fault(receipt):
            yield Finding("edited_receipt", step, _receipt(step), f"This receipt {fault}.")


def receipt_fault(receipt: Receipt) -> str | None:
    """Anyone can seal a receipt again, so it must also agree with itself."""
    plan, read, written = receipt["plan"], receipt["inputs"], receipt["outputs"]
    if is_edited(receipt):
        return "no longer matches its seal" if "seal" in receipt else "has lost its seal"
    if {key: [file["path"] for file in files] for key, files in read.items()} != plan["inputs"]:
        return "has other inputs than its plan"
    folders = (each for each in written.values() if "files" in each)
    if any(each["sha256"] != digest_value(each["files"]) for each in folders):
        return "gives a folder another digest than that of its files"
    if is_link(plan) and [written[key]["sha256"] for key in sorted(written)] != [
        f["sha256"] for f in read[LINKED]
    ]:
        return "is of a link, yet has other outputs than the step that it links to"
    return None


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
