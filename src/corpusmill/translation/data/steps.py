"""The steps that clean a translation model's text.

Both are given the held-out corpora even if the model keeps its leaks, since a corpus may ask to drop its own.
"""

from collections.abc import Sequence

from corpusmill.core.steps.step import Step
from corpusmill.corpora.filters.settings import ModelFilters
from corpusmill.corpora.steps import data_step, records_of
from corpusmill.translation.settings import Cleaning, Translation


def pairs_step(home: str, model: Translation) -> Step:
    settings, outputs = model.part(Cleaning), {"train": "train.tsv.zst"}
    return data_step(home, model, revision=2, settings=settings, outputs=outputs, always_held_out=True)


def mono_step(home: str, model: Translation, corpora: Sequence[str], language: str, side: str) -> Step:
    """Clean the `lines` corpora named in `corpora`. `side` is src or trg, and `language` is that side's."""
    stem = f"{home}/data/mono_{side}"
    return Step(
        name=f"{home}/mono/{side}",
        script="translation/mono.py",
        revision=1,
        settings=model.part(ModelFilters) | {"language": language},
        inputs={"train": records_of(corpora), "held_out": records_of(model.held_out)},
        outputs={
            "text": f"{stem}.txt.zst",
            "ledger": f"{stem}.ledger.json",
            "dropped": f"{stem}.dropped.jsonl",
        },
    )
