"""Where a task's model comes from: the config's own models, a folder, or the Hugging Face hub."""

from corpusmill.core.errors import UserError
from corpusmill.core.pretrained.sources import Source
from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Surroundings
from corpusmill.corpora.paths import at_home
from corpusmill.corpora.public_models import find_public_model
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
    source = find_public_model(name, entry.model_revision, key, ("pretraining", "tasks"), around)
    if source.result:
        needs = {"needs": entry.needs._asdict()}
        check = new_step("check_model", home, settings=needs, inputs={"model": [source.result]})
        return Source(source.result, steps=[*source.steps, check])
    try:
        check_model(at_home(name), entry.needs)
    except UserError as error:
        raise UserError(f"{key}: {error}") from None
    return source
