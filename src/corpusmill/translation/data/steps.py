"""The steps that clean a translation model's text.

Both are given the held-out corpora even if the model keeps its leaks, since a corpus may ask to drop its own.
"""

from collections.abc import Sequence

from corpusmill.core.steps.kinds import new_step
from corpusmill.core.steps.step import Step
from corpusmill.corpora.filters.settings import ModelFilters
from corpusmill.corpora.steps import records_of, training_corpora
from corpusmill.translation.settings import Cleaning, Translation


def with_tags(tags: Sequence[str]) -> dict[str, list[str]]:
    """For a step's settings, if there are any."""
    return {"tags": list(tags)} if tags else {}


def pairs_step(home: str, model: Translation, tags: Sequence[str] = ()) -> Step:
    settings, inputs = model.part(Cleaning) | with_tags(tags), training_corpora(model, always_held_out=True)
    return new_step("clean_pairs", home, optional=bool(model.mixing), settings=settings, inputs=inputs)


def mono_step(
    home: str, model: Translation, corpora: Sequence[str], language: str, side: str, tags: Sequence[str] = ()
) -> Step:
    """Clean the `lines` corpora named in `corpora`. `side` is src or trg, and `language` is that side's."""
    settings = model.part(ModelFilters) | {"language": language} | with_tags(tags)
    inputs = {"train": records_of(corpora), "held_out": records_of(model.held_out)}
    return new_step("clean_monolingual", home, side=side, settings=settings, inputs=inputs)
