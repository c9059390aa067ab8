"""Which baseline a score stands beside."""

import re
from collections.abc import Sequence

from corpusmill.core.scoring.scores import Score

BASELINE = "baseline-"


def _examples(score: Score) -> tuple[str, ...]:
    """What a score shares with its baseline. A backward model has none: its references are other text."""
    return (score.corpus, score.split, score.metric, *re.findall(r"\bdata:\w+", score.signature))


def with_baselines(scores: Sequence[Score]) -> list[tuple[Score, Score | None]]:
    """Each score of a real model on a whole corpus, with its baseline on the same examples."""
    scores = [score for score in scores if not score.group]
    baselines = {_examples(score): score for score in scores if score.model.startswith(BASELINE)}
    return [
        (score, baselines.get(_examples(score))) for score in scores if not score.model.startswith(BASELINE)
    ]
