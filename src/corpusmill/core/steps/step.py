"""A step, its plan, and where the files about it are kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from corpusmill.core.io.digests import DigestCache, digest_value
from corpusmill.core.provenance.redaction import redact_urls, redacted

PLAN_VERSION = 1
LINKED = "linked"
"""The inputs of a step that only links to the outputs of another, which has done the same work."""
HUB = "hub/"
"""Before the names and the paths of the steps that fetch public models."""
TRIED = "trial-"
"""Before the names and the paths of a trial's steps."""

Plan = dict[str, Any]
Stage = Literal["data", "fetch", "train", "derive", "score"]
"""`fetch` readies a framework's inputs before any trainer starts. `derive` builds on a trained model."""


@dataclass(frozen=True)
class Step:
    """One job of the workflow. `inputs` and `outputs` are relative to the results folder."""

    name: str
    script: str
    revision: int
    """Raised when the step's output changes for the same input."""
    outputs: Mapping[str, str]
    inputs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    raw: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The user's own files, relative to the working folder."""
    referenced: Sequence[str] = ()
    """Files that the raw files point to, such as audio. They count by content, and may be missing."""
    stage: Stage = "data"
    environment: str | None = None
    """None is the driver's own."""
    threads: int = 1
    """Of each worker."""
    workers: int = 1
    """Processes that each run the script, under their framework's launcher."""
    kind: str = ""
    """Its entry in rules/, if Snakemake ever runs it."""
    resources: Mapping[str, Any] = field(default_factory=dict)

    @property
    def output(self) -> str:
        """The first, which is the one that it is for."""
        return next(iter(self.outputs.values()))

    def orders(self) -> Plan:
        """Its plan, but for what the raw files hold."""
        return {
            "format_version": PLAN_VERSION,
            "step": self.name,
            "script": self.script,
            "revision": self.revision,
            "environment": self.environment,
            "settings": redacted(dict(self.settings), redact_urls),
            "inputs": {name: list(paths) for name, paths in self.inputs.items()},
            "outputs": dict(self.outputs),
        }

    def plan(self, digests: DigestCache) -> Plan:
        plan = self.orders() | {
            "raw": {
                name: [{"path": path, "sha256": digests.digest(path)} for path in paths]
                for name, paths in self.raw.items()
            },
        }
        if self.workers > 1:
            plan["workers"] = self.workers
        if self.referenced:
            contents = list(map(digests.digest_referenced, self.referenced))
            plan["referenced"] = {"files": len(contents), "sha256": digest_value(contents)}
        return plan


def is_link(plan: Plan) -> bool:
    return LINKED in plan["inputs"]


def home_of(step: str) -> str:
    """The entry or corpus that a step is named after, such as speech/digits."""
    return "/".join(step.split("/")[:2])


@dataclass(frozen=True)
class Surroundings:
    """What a family may know of the rest of the config when it makes its steps."""

    results: Path
    models: Mapping[str, Any]
    """Each model's entry, by its folder under `results`."""
    corpora: Mapping[str, Step]
    """The step that reads or derives each corpus."""
    contents: Mapping[str, Any] = field(default_factory=dict)
    """What each corpus holds."""


@dataclass(frozen=True)
class Results:
    """The results folder. Each method takes a step's name, or a pattern with wildcards."""

    root: Path

    def plan(self, step: str) -> Path:
        return self.root / "plans" / f"{step}.json"

    def receipt(self, step: str) -> Path:
        return self.root / "receipts" / f"{step}.json"

    def log(self, step: str) -> Path:
        return self.root / "logs" / f"{step}.log"

    def failure(self, step: str) -> Path:
        """Why the step's last attempt failed; absent if it did not."""
        return self.root / "logs" / f"{step}.failed"

    def warning(self, step: str) -> Path:
        """What the step's running job wants the user to know; `status` shows it."""
        return self.root / "logs" / f"{step}.warning"

    def checkpoints(self, step: str) -> Path:
        return self.root / "checkpoints" / step

    def staging(self, step: str) -> Path:
        return self.root / ".staging" / step.replace("/", "=")

    def lock(self, step: str) -> Path:
        """Held while the step runs."""
        return self.root / ".locks" / step.replace("/", "=")
