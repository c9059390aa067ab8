"""An entry of `tasks` for MNLI, QQP or RACE."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import model_validator

from corpusmill.core.models import Use
from corpusmill.core.pretrained.settings import Batching, Tuning
from corpusmill.core.scoring.scores import POOLED
from corpusmill.core.settings import wrong_key
from corpusmill.tasks.entry import Length, TunedEntry
from corpusmill.tasks.folders import Needs

KINDS = {"MNLI": "MNLI examples", "QQP": "QQP examples", "RACE": "RACE questions"}


class Labelling(Batching):
    task: Literal["MNLI", "QQP", "RACE"]
    seq_length: Length
    """In tokens. A longer input is cut from the right."""


class LabelTuning(Labelling, Tuning):
    pass


class Classification(LabelTuning, TunedEntry):
    corpus_kind = "examples"

    @model_validator(mode="after")
    def _keep_name_for_pool(self) -> Self:
        for split, names in (("dev", self.dev), ("test", self.test)):
            if POOLED in names and len(names) > 1:
                raise wrong_key(split, f"'{POOLED}' names the score of all corpora together. Rename it.")
        return self

    @property
    def needs(self) -> Needs:
        return Needs(self.seq_length)

    def uses(self) -> Iterator[Use]:
        return (use._replace(kinds=(KINDS[self.task],)) for use in super().uses())
