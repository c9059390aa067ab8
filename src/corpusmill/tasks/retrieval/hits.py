"""The best passages for each question, kept up as a corpus goes by in parts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.pretrained.rows import Example


class Hits:
    """Of passages with equal scores, the earlier in the corpus comes first."""

    def __init__(self, questions: int, depth: int) -> None:
        self._depth = depth
        self._scores = np.empty((questions, 0))
        self._places = np.empty((questions, 0), np.int64)

    def add(self, scores: NDArray[Any], places: NDArray[np.int64]) -> None:
        """A row for each question: candidates' scores, and their places in the corpus."""
        scores, places = np.hstack([self._scores, scores]), np.hstack([self._places, places])
        best = np.lexsort((places, -scores))[:, : self._depth]
        self._scores, self._places = np.take_along_axis(scores, best, 1), np.take_along_axis(places, best, 1)

    def rows(self) -> Iterator[Example]:
        for scores, places in zip(self._scores, self._places, strict=True):
            yield {"places": places.tolist(), "scores": scores.tolist()}
