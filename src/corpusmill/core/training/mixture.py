"""Training corpora in given shares. A place in their stream follows from the seed, as all batches do."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corpusmill.core.io.files import read_json
from corpusmill.core.steps.job import Job
from corpusmill.core.training.randomness import generator

ROUND = 1000
"""The records within which the shares are met."""


def apportion(total: int, weights: ArrayLike) -> NDArray[np.int64]:
    """Whole numbers that add up to `total`, by the largest remainders."""
    exact = total * np.asarray(weights, np.float64) / np.sum(np.asarray(weights))
    counts: NDArray[np.int64] = exact.astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts


def per_round(shares: Sequence[float]) -> NDArray[np.int64]:
    """However small its share, a corpus is not left out."""
    return np.maximum(apportion(ROUND, shares), 1)


def turns(shares: Sequence[float]) -> NDArray[np.int64]:
    """The corpus of each record of a round. Each one's turns are evenly spread."""
    counts = per_round(shares)
    times = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
    return np.repeat(np.arange(len(counts)), counts)[np.argsort(times, kind="stable")]


def taken_before(place: int, order: NDArray[np.int64]) -> list[int]:
    """How many records of each corpus the stream has had. `order` is what `turns` gives."""
    rounds, within = divmod(place, len(order))
    whole = np.bincount(order)
    return list(map(int, rounds * whole + np.bincount(order[:within], minlength=len(whole))))


class Mixture:
    """The corpora lie one after another in the training data. Each goes through epochs of its own."""

    def __init__(self, seed: int, sizes: Sequence[int], shares: Sequence[float]) -> None:
        self._seed, self._sizes, self._order = seed, sizes, turns(shares)
        self._shuffled = lru_cache(2 * len(sizes))(self._shuffle)

    @classmethod
    def of(cls, job: Job) -> "Mixture | None":
        if not job.inputs("sizes"):
            return None
        return cls(job.setting("seed"), read_json(job.input("sizes")), job.setting("shares"))

    def _shuffle(self, corpus: int, epoch: int) -> NDArray[np.int64]:
        order = generator(self._seed, "corpus", corpus, epoch).permutation(self._sizes[corpus])
        return order + sum(self._sizes[:corpus])

    def take(self, start: int, count: int) -> NDArray[np.int64]:
        """The rows of the training data at these places of the stream."""
        corpora, rows = (
            self._order[np.arange(start, start + count) % len(self._order)],
            np.empty(count, np.int64),
        )
        firsts, ends = taken_before(start, self._order), taken_before(start + count, self._order)
        for corpus, (first, end, size) in enumerate(zip(firsts, ends, self._sizes, strict=True)):
            if end > first:
                epochs = [self._shuffled(corpus, epoch) for epoch in range(first // size, -(-end // size))]
                joined = np.concatenate(epochs) if epochs[1:] else epochs[0]
                rows[corpora == corpus] = joined[first % size :][: end - first]
        return rows

    def covering(self) -> NDArray[np.int64]:
        """The shortest start of the stream that has every row."""
        last = 0
        for corpus, size in enumerate(self._sizes):
            own = np.flatnonzero(self._order == corpus)
            rounds, within = divmod(size - 1, len(own))
            last = max(last, rounds * len(self._order) + int(own[within]))
        return self.take(0, last + 1)
