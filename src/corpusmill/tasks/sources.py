"""Where a task's model comes from: the config's own models, a folder, or the Hugging Face hub."""

import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpusmill.core.errors import UserError, suggest
from corpusmill.core.files import read_json, write_json
from corpusmill.core.job import Job
from corpusmill.core.steps import Step, Surroundings
from corpusmill.corpora.paths import at_home, portable
from corpusmill.tasks.entry import TaskEntry
from corpusmill.tasks.folders import (
    DESCRIPTIONS,
    QUESTION_ENCODER,
    RETRIEVER,
    WEIGHTS,
    check_model,
    model_files,
)

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
ORIGIN = "hub_origin.json"


@dataclass(frozen=True)
class Source:
    """A model as steps take it: another step's output, or the user's own files."""

    result: str | None = None
    files: Sequence[str] = ()
    steps: Sequence[Step] = field(default_factory=list)
    """Those that fetch and check it."""

    @property
    def checks(self) -> list[str]:
        return [step.outputs["check"] for step in self.steps if "check" in step.outputs]

    def beside(self, inputs: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """A `Step`'s arguments for reading this model and `inputs`."""
        if self.result:
            return {"inputs": {**inputs, "model": [self.result]}}
        return {"inputs": inputs, "raw": {"model": self.files}}


def find_model(home: str, entry: TaskEntry, around: Surroundings) -> Source:
    name, key = entry.model, f"{home.replace('/', '.', 1)}.model"
    if name in around.models:
        # What it was trained from has the same positions, and can be checked now.
        parent = around.models[name]
        if not isinstance(parent, TaskEntry):
            return Source(f"{name}/best")
        root = entry.model_copy(update={"model": parent.model, "model_revision": parent.model_revision})
        return Source(f"{name}/best", steps=find_model(home, root, around).steps)
    if (folder := at_home(name)).is_dir():
        if entry.trains and folder.resolve().is_relative_to((around.results / home).resolve()):
            raise UserError(f"{key}: this task would replace {name} with its result. Give it another name.")
        files = model_files(folder, f"{key}: {name}")
        try:
            check_model(folder, entry.needs)
        except UserError as error:
            raise UserError(f"{key}: {error}") from None
        return Source(files=list(map(portable, files)))
    if name.startswith(("pretraining/", "tasks/")):
        known = [model for model in around.models if model.startswith(("pretraining/", "tasks/"))]
        raise UserError(f"{key}: the config has no model {name}. {suggest(name, known)}")
    if not HUB_NAME.fullmatch(name):
        raise UserError(f"{key}: there is no folder {name}. Paths are relative to the working folder.")
    return _from_hub(home, entry)


def _from_hub(home: str, entry: TaskEntry) -> Source:
    copy = f"hub/{entry.model.replace('/', '--')}" + (
        f"@{entry.model_revision}" if entry.model_revision else ""
    )
    fetch = Step(
        name=copy,
        script="tasks/fetch.py",
        revision=1,
        stage="fetch",
        settings={"repository": entry.model, "revision": entry.model_revision},
        outputs={"model": copy},
    )
    check = Step(
        name=f"{home}/check",
        script="tasks/check.py",
        revision=1,
        stage="fetch",
        settings={"needs": entry.needs._asdict()},
        inputs={"model": [copy]},
        outputs={"check": f"{home}/data/model.json"},
    )
    return Source(copy, steps=[fetch, check])


def fetch_model(job: Job, name: str, revision: str | None) -> None:
    job.say(f"fetching {name} from the Hugging Face hub")
    for weights in WEIGHTS:
        snapshot = _download(name, revision, [*DESCRIPTIONS, weights], ["*/*"])
        if any(snapshot.glob(weights)):
            break
    if (snapshot / RETRIEVER).exists():
        _download(name, snapshot.name, [f"{QUESTION_ENCODER}/*"], [])
    folder = job.output("model")
    for file in model_files(snapshot, name):
        copy = folder / file.relative_to(snapshot)
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(file, copy)
    job.report["hub"] = {"repository": name, "revision": snapshot.name}
    write_json(folder / ORIGIN, job.report["hub"])


def _download(name: str, revision: str | None, wanted: list[str], unwanted: list[str]) -> Path:
    # Loading the workflow imports this module, and should not wait for an HTTP client.
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=wanted, ignore_patterns=unwanted)
        )
    except Exception as error:  # Its errors share no base: HTTP, network, cache and naming.
        raise UserError(
            f"The model '{name}' is not in the config, is no folder, and could not be fetched from the "
            f"Hugging Face hub. Check its spelling and the network. ({type(error).__name__})"
        ) from error


def model_folder(job: Job) -> Path:
    """The folder of the job's model. A hub model's revision and digest are noted for the receipt."""
    if not job.inputs("model"):
        return job.raw("model")[0].parent
    if (origin := job.input("model") / ORIGIN).exists():
        job.report["hub"] = read_json(origin) | {"sha256": job.input_digests["model"][0]}
    return job.input("model")
