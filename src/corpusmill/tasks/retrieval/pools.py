"""Average rank: each question's positive among the passages of a pool of questions."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.io.digests import digest_value
from corpusmill.core.pretrained.rows import Example
from corpusmill.tasks.retrieval.bm25 import Bm25
from corpusmill.tasks.retrieval.settings import Pools


class Pooled:
    """A corpus's pools. Each distinct passage is scored once, so that its copies tie exactly."""

    def __init__(self, examples: Sequence[Example], settings: Pools) -> None:
        self.questions = [example["question"] for example in examples]
        self._size = settings.questions_per_pool
        places: dict[tuple[str, str], int] = {}
        self._own = [
            [
                places.setdefault((each["title"], each["text"]), len(places))
                for each in _own(example, settings)
            ]
            for example in examples
        ]
        self.passages = [{"title": title, "text": text} for title, text in places]

    def ranks(self, score: Callable[[slice, NDArray[np.int64]], NDArray[Any]]) -> list[int]:
        """`score` gives a matrix for some questions and passages. A rank counts from 0."""
        return [rank for start in range(0, len(self._own), self._size) for rank in self._pool(start, score)]

    def beside_bm25(self, ranks: Sequence[int]) -> Iterator[Example]:
        """Rows of predictions. BM25 takes its statistics from the passages of all pools."""
        bm25, numbers = Bm25(self.questions, self.passages), range(len(self.questions))

        def score(rows: slice, columns: NDArray[np.int64]) -> NDArray[Any]:
            return np.array(list(map(bm25.scorer([self.passages[each] for each in columns]), numbers[rows])))

        digest = digest_value([self.passages, self._own])[:12]
        for number, (dense, lexical) in enumerate(zip(ranks, self.ranks(score), strict=True)):
            pool = self._own[(start := number - number % self._size) : start + self._size]
            yield {
                "question": self.questions[number],
                "pool": sum(map(len, pool)),
                "passages": digest,
                "dense": {"rank": dense},
                "bm25": {"rank": lexical},
            }

    def _pool(self, start: int, score: Callable[[slice, NDArray[np.int64]], NDArray[Any]]) -> Iterator[int]:
        questions = slice(start, start + self._size)
        members, copies = np.unique(np.concatenate(self._own[questions]), return_counts=True)
        for own, scores in zip(self._own[questions], score(questions, members), strict=True):
            is_positive = members == own[0]
            # A tie is lost, or a model that gave every passage one vector would rank best of all.
            yield int(copies[(scores >= scores[is_positive]) & ~is_positive].sum())


def _own(example: Example, settings: Pools) -> list[Example]:
    return [
        example["positive"],
        *example["negatives"][: settings.val_av_rank_other_neg],
        *example["hard_negatives"][: settings.val_av_rank_hard_neg],
    ]
