"""`audit export`: a Workflow Run RO-Crate. Its files lie as in the results folder, beside `workflow/`."""

import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rocrate.model import ContextEntity
from rocrate.rocrate import ROCrate

from corpusmill.audit.inventory import INVENTORY, VERIFICATION, WORKFLOW_COPY, Inventory
from corpusmill.audit.packing import own_code, packed, scorers_facts
from corpusmill.audit.runs import Run
from corpusmill.audit.verifying.verify import Verification
from corpusmill.core.errors import UserError
from corpusmill.core.home import WORKFLOW
from corpusmill.core.io.digests import digest_file, digest_if_readable
from corpusmill.core.io.files import json_text, remove
from corpusmill.core.provenance.lineage import OUTLINE, RESOLVED
from corpusmill.core.provenance.receipts import Receipt, raw_files, source_digest
from corpusmill.core.provenance.redaction import redacted

# Version 0.5 of these profiles builds on version 1.1 of RO-Crate.
CRATE_VERSION = "1.1"
PROFILES = {
    "https://w3id.org/ro/wfrun/process/0.5": "Process Run Crate",
    "https://w3id.org/ro/wfrun/workflow/0.5": "Workflow Run Crate",
    "https://w3id.org/workflowhub/workflow-ro-crate/1.0": "Workflow RO-Crate",
}
RUN_TERMS = "https://w3id.org/ro/terms/workflow-run/context"
NO_LICENSE = "No licence is given. The terms of the corpora and of any model started from apply."
MEDIA_TYPES = {
    ".json": "application/json",
    ".jsonl": "application/jsonl",
    ".tex": "application/x-tex",
    ".py": "text/x-python",
    ".tsv": "text/tab-separated-values",
    ".yaml": "application/yaml",
    ".md": "text/markdown",
    ".html": "text/html",
    ".lock": "text/plain",
    ".smk": "text/plain",
}


@dataclass(frozen=True)
class Export:
    agrees: bool
    crate: str
    files: int
    warnings: list[str]
    verification: Verification
    crate_digest: str


def export(
    run: Run,
    verified: Verification,
    destination: Path,
    terms: str | None,
    with_models: bool,
    withheld: Sequence[str] = (),
    report: Path | None = None,
) -> Export:
    """A zip file if `destination` is named as one, else a folder.

    `withheld` are files of predictions. `report` is a fresh one: no receipt vouches for that in the results.
    """
    if destination.resolve().is_relative_to(run.root.resolve()):
        raise UserError(f"{destination} is in the results, where no receipt would name it. Choose another.")
    is_zip = destination.suffix == ".zip"
    if destination.exists() and (
        destination.is_dir() == is_zip or (not is_zip and any(destination.iterdir()))
    ):
        raise UserError(f"{destination} exists already. Remove it, or give another --output.")
    chosen = Inventory(with_models, list(withheld))
    crate = _Crate(run, verified, terms, chosen, report)
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.absolute().with_name(f".{destination.name}.{os.getpid()}")
    try:
        (crate.crate.write_zip if is_zip else crate.crate.write)(partial)
        inventory = chosen.add_to(partial)
        partial.replace(destination)
    finally:
        remove(partial)
    files = len(inventory.files) + 1
    return Export(verified.agrees, str(destination), files, crate.warnings, verified, inventory.digest)


class _Crate:
    def __init__(
        self, run: Run, verified: Verification, terms: str | None, chosen: Inventory, report: Path | None
    ) -> None:
        self._run, self.warnings = run, list[str]()
        self._entities: dict[str, Any] = {}
        self.crate = crate = ROCrate(version=CRATE_VERSION)
        crate.metadata.extra_contexts.append(RUN_TERMS)
        crate.name = f"corpusmill results {verified.digest[:12]}"
        crate.description = (
            "The config, locks, receipts, predictions and scores of a run, and its other files by SHA-256."
        )
        crate.license = terms or NO_LICENSE
        crate.root_dataset["conformsTo"] = [
            self._add(url, "CreativeWork", name=name, version=url.rpartition("/")[2])
            for url, name in PROFILES.items()
        ]
        workflow = self._workflow()
        self._results(verified, chosen)
        self._code()
        if report:
            self._file(report, report.name)
        steps = [self._step(step, receipt) for step, receipt in run.receipts.items()]
        inventory = self._add(
            f"#{INVENTORY}", "CreativeWork", name=f"{INVENTORY} has the digest of every file"
        )
        crate.root_dataset["mentions"] = [self._whole_run(workflow), *steps, inventory]

    def _results(self, verified: Verification, chosen: Inventory) -> None:
        run = self._run
        for path in (
            RESOLVED,
            OUTLINE,
            *(f"receipts/{step}.json" for step in run.receipts),
            *packed(run, chosen),
        ):
            if (run.root / path).is_file():
                self._entities[path] = self._file(run.root / path, path)
        for path, facts in scorers_facts(run, chosen).items():
            self._json(facts, path, "What a scorer took from training data or a model")
        self._json(redacted(asdict(verified)), VERIFICATION, "What `audit verify` found")

    def _json(self, value: Any, path: str, name: str) -> None:
        content = io.BytesIO(json_text(value).encode(errors="backslashreplace"))
        self.crate.add_file(content, path, properties={"name": name, "encodingFormat": MEDIA_TYPES[".json"]})

    def _code(self) -> None:
        for path, file in own_code(self._run).items():
            if digest_if_readable(source := self._run.place(file["path"])) == file["sha256"]:
                self._file(source, path)
            else:
                self.warnings.append(f"Your code {file['path']} is gone or has changed, and is left out.")

    def _whole_run(self, workflow: Any) -> Any:
        receipts = self._run.receipts
        raw = [self._raw(file) for receipt in receipts.values() for file in raw_files(receipt)]
        config = [self._entities[RESOLVED]] if RESOLVED in self._entities else []
        outputs = (output for receipt in receipts.values() for output in receipt["outputs"].values())
        results = [self._result(each) for each in outputs if each["path"].endswith(("/best", "scores.tsv"))]
        for direction, name, examples in (
            ("input", "config", config),
            ("input", "raw files", raw),
            ("output", "models and scores", results),
        ):
            parameter = self._add(f"#{quote(name)}", "FormalParameter", name=name, additionalType="File")
            workflow.append_to(direction, parameter)
            for example in examples:
                example["exampleOfWork"] = parameter
        times = [_times(receipt) for receipt in receipts.values() if "ended" in receipt]
        ends = {"startTime": min, "endTime": max}
        span = {key: choose(each[key] for each in times) for key, choose in ends.items() if times}
        objects = list({each.id: each for each in (*config, *raw)}.values())
        return self._action("#run", "The run", workflow, objects, results, span)

    def _add(self, identifier: str, kind: str, **properties: Any) -> Any:
        if identifier not in self._entities:
            entity = ContextEntity(self.crate, identifier, properties={"@type": kind, **properties})
            self._entities[identifier] = self.crate.add(entity)
        return self._entities[identifier]

    def _file(self, source: Path, path: str) -> Any:
        form = MEDIA_TYPES.get(source.suffix, "application/octet-stream")
        properties = {"name": path, "sha256": digest_file(source), "encodingFormat": form}
        return self.crate.add_file(source, path, properties=properties, record_size=True)

    def _workflow(self) -> Any:
        about = {"name": "corpusmill", "version": metadata.version("corpusmill")}
        workflow = self.crate.add_workflow(
            WORKFLOW / "Snakefile",
            f"{WORKFLOW_COPY}/Snakefile",
            main=True,
            lang="snakemake",
            properties=about,
        )
        records = [
            each["ran_on"]
            for receipt in self._run.receipts.values()
            for each in (receipt, *receipt.get("legs", ()))
        ]
        if {each.get("source") for each in records} - {source_digest()}:
            self.warnings.append("Some steps ran on other source code than this installation's workflow/.")
        for file in (*sorted((WORKFLOW / "rules").glob("[!.]*.*")), *self._locks(records)):
            self._file(file, f"{WORKFLOW_COPY}/{file.relative_to(WORKFLOW).as_posix()}")
        return workflow

    def _locks(self, records: list[dict[str, Any]]) -> Iterator[Path]:
        """Only the very files that the steps ran from. The driver's own lock is this installation's."""
        here = {(file.stem, digest_file(file)): file for file in (WORKFLOW / "envs").glob("*.lock")}
        yield WORKFLOW / "envs" / "dev.lock"
        for lock in sorted(
            {(each["lock"]["name"], each["lock"]["sha256"]) for each in records if "lock" in each}
        ):
            if lock in here:
                yield here[lock]
            else:
                self.warnings.append(
                    f"The lock {lock[0]} ({lock[1][:12]}) is of another release, and left out."
                )

    def _raw(self, file: dict[str, str]) -> Any:
        identifier = f"#raw/{quote(file['path'])}"
        return self._add(identifier, "CreativeWork", name=file["path"], sha256=file["sha256"])

    def _result(self, file: dict[str, str]) -> Any:
        """Those that are not in the crate are known by their digests."""
        return self._entities.get(file["path"]) or self._add(
            f"#result/{quote(file['path'])}", "CreativeWork", name=file["path"], sha256=file["sha256"]
        )

    def _step(self, step: str, receipt: Receipt) -> Any:
        plan = receipt["plan"]
        script = self._add(
            f"#script/{quote(plan['script'])}/{plan['revision']}",
            "SoftwareApplication",
            name=plan["script"],
            version=str(plan["revision"]),
        )
        read = [self._result(file) for files in receipt["inputs"].values() for file in files]
        read += map(self._raw, raw_files(receipt))
        written = list(map(self._result, receipt["outputs"].values()))
        action = self._action(f"#step/{quote(step)}", step, script, read, written, _times(receipt))
        if its_receipt := self._entities.get(f"receipts/{step}.json"):
            its_receipt["about"] = action
        return action

    def _action(
        self, identifier: str, name: str, by: Any, read: list[Any], written: list[Any], times: dict[str, str]
    ) -> Any:
        properties = {"name": name, "actionStatus": "http://schema.org/CompletedActionStatus", **times}
        return self.crate.add_action(by, identifier, read, written, properties)


def _times(receipt: Receipt) -> dict[str, str]:
    if "ended" not in receipt:
        return {}
    start = datetime.fromisoformat(receipt["ended"]) - timedelta(seconds=round(receipt["seconds"]))
    return {"startTime": start.isoformat(), "endTime": receipt["ended"]}
