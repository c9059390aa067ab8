"""Choosing the beam search's two weights."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from corpusmill.speech.evaluate.settings import Searching

SEARCH_VERSION = 1


class Weights(NamedTuple):
    lm_weight: float
    word_score: float


class Errors(NamedTuple):
    wer: float
    cer: float


GRID = ((0.5, 1.5, 3.0), (-3.0, 0.0, 3.0, 6.0))
STRIDES = (Weights(0.5, 1.5), Weights(0.25, 0.75))
USUAL = Weights(1.5, 0.0)
"""Of weights that do equally well, the nearest to these is chosen."""


def tune(measure: Callable[[Weights], Errors], settings: Searching) -> tuple[Weights, dict[Weights, Errors]]:
    """The best weights, and all that were tried: a coarse grid, then downhill in ever shorter strides."""
    trials: dict[Weights, Errors] = {}

    def best_after(lm_weights: tuple[float, ...], word_scores: tuple[float, ...]) -> Weights:
        for pair in product(
            lm_weights if settings.lm_weight is None else [settings.lm_weight],
            word_scores if settings.word_score is None else [settings.word_score],
        ):
            if (weights := Weights(*pair)) not in trials and weights.lm_weight >= 0:
                trials[weights] = measure(weights)
        return min(trials, key=lambda each: (trials[each], _strides_from_usual(each), each))

    best = best_after(*GRID)
    for stride in STRIDES:
        centre = None
        while centre != best:
            centre = best
            best = best_after(*((at - by, at, at + by) for at, by in zip(centre, stride, strict=True)))
    return best, trials


def _strides_from_usual(weights: Weights) -> float:
    return sum(abs(at - usual) / by for at, usual, by in zip(weights, USUAL, STRIDES[0], strict=True))
