"""The whole config model, and the checks that cross its sections."""

from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

from pydantic import Field, NonNegativeInt, TypeAdapter, ValidationError, field_validator, model_validator

from corpusmill.core.errors import suggest
from corpusmill.core.settings import Model, Name, Settings, wrong_key
from corpusmill.core.steps import Results
from corpusmill.corpora.paths import at_home
from corpusmill.corpora.settings import KINDS, Corpus
from corpusmill.pretraining.settings import Pretraining
from corpusmill.speech.settings import Speech
from corpusmill.tasks.settings import Task
from corpusmill.translation.settings import Translation

DEFAULT_SEED = 1


class Families(Settings):
    """Each field is named after the package that has its `steps`."""

    translation: dict[Name, Translation] = Field(default_factory=dict)
    speech: dict[Name, Speech] = Field(default_factory=dict)
    pretraining: dict[Name, Pretraining] = Field(default_factory=dict)
    tasks: dict[Name, Task] = Field(default_factory=dict)


FAMILIES = tuple(Families.model_fields)


class Config(Families):
    seed: NonNegativeInt = DEFAULT_SEED
    results: str = Field(default="results", min_length=1)
    """The folder that everything is written to."""
    corpora: dict[Name, Corpus] = Field(default_factory=dict)

    @property
    def folder(self) -> Results:
        return Results(at_home(self.results))

    def models(self) -> Iterator[tuple[str, Model]]:
        """Each model with its folder under `results`, such as speech/digits."""
        for family in FAMILIES:
            for name, model in getattr(self, family).items():
                yield f"{family}/{name}", model

    @model_validator(mode="before")
    @classmethod
    def _share_seed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        sections = {
            key: value for key, value in given.items() if value is not None or key not in cls.model_fields
        }
        shared = {"seed": DEFAULT_SEED}
        with suppress(KeyError, ValidationError):  # A bad seed is reported once, at the top.
            shared["seed"] = TypeAdapter(NonNegativeInt).validate_python(sections["seed"])
        for family in FAMILIES:
            if isinstance(models := sections.get(family), dict):
                sections[family] = {
                    name: shared | model if isinstance(model, dict) else model
                    for name, model in models.items()
                }
        return sections

    @field_validator("results")
    @classmethod
    def _no_wildcards(cls, folder: str) -> str:
        if "{" in folder or "}" in folder:
            raise ValueError("Snakemake reads braces here as wildcards. Choose a name without them.")
        return folder

    @model_validator(mode="after")
    def _check_corpora(self) -> Self:
        for home, model in self.models():
            for name, role in [*((name, "train") for name in model.train), *model.splits]:
                if problem := self._unsuitable(name, model):
                    raise wrong_key(f"{home.replace('/', '.')}.{role}", problem)
        return self

    def _unsuitable(self, name: str, model: Model) -> str | None:
        if name not in self.corpora:
            return f"there is no corpus '{name}' under `corpora`. {suggest(name, self.corpora)}"
        corpus = self.corpora[name]
        if corpus.kind != model.corpus_kind:
            formats = " or ".join(f"`{form}`" for form, kind in KINDS.items() if kind == model.corpus_kind)
            return f"'{name}' is a `{corpus.format}` corpus of {corpus.kind}. This needs one in {formats}."
        if isinstance(model, Translation) and {model.src, model.trg} != set(corpus.languages):
            return f"'{name}' is in {' and '.join(corpus.languages)}. This needs {model.src} and {model.trg}."
        return None

    @model_validator(mode="after")
    def _check_chains(self) -> Self:
        starts = {f"tasks/{name}": task.model for name, task in self.tasks.items()}
        try:
            TopologicalSorter({home: [start] for home, start in starts.items()}).prepare()
        except CycleError as cycle:
            chain = cycle.args[1]
            problem = f"these models start from each other: {' -> '.join(chain)}. Start one from elsewhere."
            raise wrong_key(f"{chain[0].replace('/', '.')}.model", problem) from None
        models = dict(self.models())
        for name, task in self.tasks.items():
            root = task.model
            while root in starts:
                root = starts[root]
            start = models.get(root)
            if start and not isinstance(start, Pretraining):
                raise wrong_key(f"tasks.{name}.model", "a task starts from pretraining/NAME or tasks/NAME.")
            if isinstance(start, Pretraining) and task.seq_length > start.max_position_embeddings:
                problem = f"{root} has only {start.max_position_embeddings} positions. Lower it."
                raise wrong_key(f"tasks.{name}.seq_length", problem)
        return self
