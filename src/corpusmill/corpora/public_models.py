"""A transformers model from outside the config: a folder, or else a name on the Hugging Face hub."""

from corpusmill.core.hub import fetch_step, require_hub_name
from corpusmill.core.model_folders import model_files
from corpusmill.core.pretrained.sources import Source
from corpusmill.core.steps.step import Surroundings
from corpusmill.corpora.paths import at_home, portable


def find_public_model(
    name: str,
    revision: str | None,
    key: str,
    families: tuple[str, ...],
    around: Surroundings,
    adapter: str | None = None,
) -> Source:
    """`key` says where the config has it, and `families` are those whose entries it could name instead.

    MMS has an adapter for each of a thousand languages. With `adapter`, only that language's is taken.
    """
    if (folder := at_home(name)).is_dir():
        return Source(files=list(map(portable, model_files(folder, f"{key}: {name}", adapter))))
    require_hub_name(name, key, families, around.models)
    fetch = fetch_step(name, revision, adapter)
    return Source(fetch.name, steps=[fetch])
