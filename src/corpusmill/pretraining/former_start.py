"""The first release trained on from a checkpoint with a new model's rate and dropout. Was that harmless?"""

from contextlib import suppress
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.hub import fetch_step
from corpusmill.corpora.paths import at_home
from corpusmill.pretraining.model.pretrained import dropout_rates
from corpusmill.pretraining.settings import Pretraining


def was_harmless(entry: Pretraining, as_new: Pretraining, results: Path) -> bool:
    """Not if it replaced the checkpoint's dropout unasked, or gave a hub model the rate of a tiny one."""
    assert entry.model
    folder = results / entry.model / "best"
    if at_home(entry.model).is_dir():
        folder = at_home(entry.model)
    elif not entry.model.startswith("pretraining/"):
        folder = results / fetch_step(entry.model, entry.model_revision).output
        if entry.preset == "laptop" and as_new.learning_rate != entry.learning_rate:
            return False
    with suppress(UserError, OSError):  # In doubt, finished work stays.
        return dropout_rates(entry.dropout, folder) == (as_new.dropout, as_new.dropout)
    return True
