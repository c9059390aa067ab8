"""Several corpora's records as one stream, which opens anywhere as each of theirs does."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from corpusmill.core.training.mixture import taken_before, turns
from corpusmill.pretraining.dataset.reader import Records


class MixedRecords(Records):
    """Corpora that take turns by their shares. `names` has as many files of each, one after another."""

    def __init__(
        self, names: Sequence[str], features: Mapping[str, Any], seed: int, shares: Sequence[float]
    ) -> None:
        count, self._features, self._turns = len(names) // len(shares), features, turns(shares)
        self._corpora = [
            Records(names[at : at + count], features, seed) for at in range(0, len(names), count)
        ]

    def _stream(self, place: int) -> Any:
        places = taken_before(place, self._turns)
        streams = [corpus._stream(own) for corpus, own in zip(self._corpora, places, strict=True)]
        choices = tf.data.Dataset.from_tensor_slices(self._turns).repeat().skip(place % len(self._turns))
        return tf.data.Dataset.choose_from_datasets(streams, choices)
