"""retriever.json: how a model's states become vectors. It travels with a retriever that is trained here."""

from pathlib import Path
from typing import NamedTuple

from corpusmill.core.errors import UserError
from corpusmill.core.io.files import read_versioned, write_json
from corpusmill.core.model_folders import QUESTION_ENCODER, RETRIEVER
from corpusmill.tasks.retrieval.settings import Encoding, Pooling, Similarity

RETRIEVER_VERSION = 1


class Description(NamedTuple):
    pooling: Pooling
    similarity: Similarity
    encoders: int

    def write(self, folder: Path) -> None:
        write_json(folder / RETRIEVER, {"format_version": RETRIEVER_VERSION, **self._asdict()})


def describe(folder: Path, settings: Encoding) -> Description:
    """The settings, then the model's own description, then DPR's way."""
    own = read_versioned(folder / RETRIEVER, RETRIEVER_VERSION) if (folder / RETRIEVER).exists() else {}
    encoders = 1 + (folder / QUESTION_ENCODER).is_dir()
    if own.get("encoders", 1) > encoders:
        raise UserError(f"{folder} has lost its folder {QUESTION_ENCODER}. Copy the whole model.")
    pooling = settings.pooling or own.get("pooling", "cls")
    return Description(pooling, settings.similarity or own.get("similarity", "inner_product"), encoders)
