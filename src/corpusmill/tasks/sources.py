"""Where a task's model comes from: the config's own models, a folder, or the Hugging Face hub."""

from corpusmill.core.errors import UserError
from corpusmill.core.hub import fetch_step, require_hub_name
from corpusmill.core.model_folders import model_files
from corpusmill.core.pretrained.sources import Source
from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Surroundings
from corpusmill.corpora.paths import at_home, portable
from corpusmill.tasks.entry import TaskEntry
from corpusmill.tasks.folders import check_model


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
        files = model_files(folder, f"{key}: {name}")
        try:
            check_model(folder, entry.needs)
        except UserError as error:
            raise UserError(f"{key}: {error}") from None
        return Source(files=list(map(portable, files)))
    require_hub_name(name, key, ("pretraining", "tasks"), around.models)
    return _from_hub(home, entry)


def _from_hub(home: str, entry: TaskEntry) -> Source:
    fetch = fetch_step(entry.model, entry.model_revision)
    check = new_step(
        "check_model", home, settings={"needs": entry.needs._asdict()}, inputs={"model": [fetch.name]}
    )
    return Source(fetch.name, steps=[fetch, check])
