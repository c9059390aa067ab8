"""Models from the Hugging Face hub. Each is fetched once, for every entry that names it."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import Field

from corpusmill.core.errors import UserError, suggest
from corpusmill.core.io.files import read_json, write_json
from corpusmill.core.model_folders import DESCRIPTIONS, QUESTION_ENCODER, RETRIEVER, WEIGHTS, model_files
from corpusmill.core.steps.job import Job
from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
ORIGIN = "hub_origin.json"
Revision = Annotated[str, Field(pattern=r"^([\w.-]+|\w[\w.-]*(/\w[\w.-]*)+)$")]


def require_hub_name(name: str, key: str, families: tuple[str, ...], models: Iterable[str]) -> None:
    """Of a model that is neither the config's nor a folder. `families` are those that `key` may name."""
    homes = tuple(f"{family}/" for family in families)
    if name.startswith(homes):
        known = [model for model in models if model.startswith(homes)]
        raise UserError(f"{key}: the config has no model {name}. {suggest(name, known)}")
    if not HUB_NAME.fullmatch(name):
        raise UserError(f"{key}: there is no folder {name}. Paths are relative to the working folder.")


def fetch_step(name: str, revision: str | None) -> Step:
    """It is named after the folder that it writes."""
    copy = (f"{name}@{revision}" if revision else name).replace("/", "--")
    return new_step("fetch_model", repository=copy, settings={"repository": name, "revision": revision})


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
        raise UserError(_refusal(name, revision, error)) from error


def _refusal(name: str, revision: str | None, error: Exception) -> str:
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError, RevisionNotFoundError

    log_in = "set HF_TOKEN to a token of that account, or run `hf auth login`"
    if isinstance(error, GatedRepoError):
        accept = f"Log in at https://huggingface.co/{name} and accept its terms"
        return f"The model '{name}' is gated. {accept}. Then {log_in}."
    if isinstance(error, RevisionNotFoundError):
        return (
            f"The model '{name}' has no branch, tag or commit '{revision or 'main'}'. Mend `model_revision`."
        )
    remedy = (
        f"Check its spelling. If it is private to an account, {log_in}"
        if isinstance(error, RepositoryNotFoundError)
        else "Check its spelling and the network"
    )
    return (
        f"The model '{name}' is not in the config, is no folder, and could not be fetched from the "
        f"Hugging Face hub. {remedy}. ({type(error).__name__})"
    )


def model_folder(job: Job) -> Path:
    """The folder of the job's model. A hub model's revision and digest are noted for the receipt."""
    if not job.inputs("model"):
        return job.raw("model")[0].parent
    if (origin := job.input("model") / ORIGIN).exists():
        job.report["hub"] = read_json(origin) | {"sha256": job.input_digests["model"][0]}
    return job.input("model")
