"""Randomness as a function of a seed and a position, never of a generator's history."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.io.digests import digest_value


def derive_seed(*position: int | str) -> int:
    """From 1 to 2**31 - 1: every framework takes that, and Marian reads 0 as "use the clock"."""
    return int(digest_value(position), 16) % (2**31 - 1) + 1


def generator(*position: int | str) -> np.random.Generator:
    return np.random.default_rng(int(digest_value(position), 16))


@lru_cache(maxsize=2)
def epoch_order(seed: int, epoch: int, size: int) -> NDArray[np.int64]:
    return generator(seed, "epoch", epoch).permutation(size)
