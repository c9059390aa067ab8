"""Models from outside the config: a folder, or the Hugging Face hub."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from corpusmill.core.errors import UserError, suggest
from corpusmill.core.job import Job
from corpusmill.core.steps import Step
from corpusmill.corpora.paths import at_home, portable
from corpusmill.tasks.folders import DESCRIPTIONS, WEIGHTS, check_positions, model_files

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


def folder_files(name: str, seq_length: int, key: str) -> list[str]:
    """The files that make up the model in folder `name`; none if there is no such folder."""
    folder = at_home(name)
    if not folder.is_dir():
        return []
    files = model_files(folder, f"{key}: {name}")
    check_positions(folder, seq_length)
    return list(map(portable, files))


def hub_step(name: str, revision: str | None, key: str, models: Iterable[str]) -> Step:
    if name.startswith(("pretraining/", "tasks/")):
        known = [model for model in models if model.startswith(("pretraining/", "tasks/"))]
        raise UserError(f"{key}: the config has no model {name}. {suggest(name, known)}")
    if not HUB_NAME.fullmatch(name):
        raise UserError(f"{key}: there is no folder {name}. Paths are relative to the working folder.")
    home = f"hub/{name.replace('/', '--')}" + (f"@{revision}" if revision else "")
    return Step(
        name=home,
        script="tasks/fetch.py",
        revision=1,
        stage="fetch",
        settings={"repository": name, "revision": revision},
        outputs={"model": home},
    )


def fetch_model(job: Job, name: str, revision: str | None) -> None:
    # Loading the workflow imports this module, and should not wait for an HTTP client.
    from huggingface_hub import snapshot_download

    job.say(f"fetching {name} from the Hugging Face hub")
    for weights in WEIGHTS:
        try:
            snapshot = Path(
                snapshot_download(
                    name, revision=revision, allow_patterns=[*DESCRIPTIONS, weights], ignore_patterns=["*/*"]
                )
            )
        except Exception as error:  # Its errors share no base: HTTP, network, cache and naming.
            raise UserError(
                f"The model '{name}' is not in the config, is no folder, and could not be fetched from the "
                f"Hugging Face hub. Check its spelling and the network. ({type(error).__name__})"
            ) from error
        if any(snapshot.glob(weights)):
            break
    folder = job.output("model")
    folder.mkdir()
    for file in model_files(snapshot, name):
        shutil.copyfile(file, folder / file.name)
    job.report["hub"] = {"repository": name, "revision": snapshot.name}


def starting_model(job: Job) -> Path:
    return job.input("model") if job.inputs("model") else job.raw("model")[0].parent
