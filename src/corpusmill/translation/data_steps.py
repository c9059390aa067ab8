"""The steps that clean a translation model's text."""

from collections.abc import Sequence

from corpusmill.core.steps import Step
from corpusmill.corpora.steps import records_of
from corpusmill.translation.settings import Cleaning, Translation


def mono_step(home: str, model: Translation, corpora: Sequence[str], language: str, side: str) -> Step:
    """Clean the `lines` corpora named in `corpora`. `side` is src or trg, and `language` is that side's."""
    stem = f"{home}/data/mono_{side}"
    return Step(
        name=f"{home}/mono/{side}",
        script="translation/mono.py",
        revision=1,
        settings=model.part(Cleaning) | {"language": language},
        inputs={
            "train": records_of(corpora),
            "held_out": records_of(model.held_out if model.drop_leaks else []),
        },
        outputs={
            "text": f"{stem}.txt.zst",
            "ledger": f"{stem}.ledger.json",
            "dropped": f"{stem}.dropped.jsonl",
        },
    )
