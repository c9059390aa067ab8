"""Training batches, each a function of the seed and its position."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.training.randomness import epoch_order, generator
from corpusmill.speech.data.store import Store
from corpusmill.speech.data.transcripts import Labels
from corpusmill.speech.settings import Architecture, Masking

# A bucket reaches down to this share of its longest utterance, and further if it would hold too few.
BUCKET_REACH = 0.85
FEWEST_BATCHES = 2
DROPOUT_PATTERNS = 64


class Buckets:
    """Batches of like lengths. Each utterance is seen once an epoch, in new company.

    Every epoch has as many batches, so that any position is found without those before it.
    """

    def __init__(
        self,
        seed: int,
        lengths: NDArray[np.int32],
        size: int,
        frames: float | None,
        epoch: NDArray[np.int64] | None = None,
    ) -> None:
        """A batch has at most `size` utterances, and unless it has only one, `frames` with its padding.

        With shares, `epoch` lists some utterances more than once.
        """
        self._seed, self._lengths = seed, lengths
        order = (
            np.argsort(-lengths, kind="stable")
            if epoch is None
            else epoch[np.argsort(-lengths[epoch], kind="stable")]
        )
        rising = -lengths[order]
        self._members: list[NDArray[np.intp]] = []
        self._counts: list[int] = []
        start = 0
        while start < len(order):
            longest = int(lengths[order[start]])
            fitting = size if frames is None else max(1, min(size, int(frames // longest)))
            within_reach = int(np.searchsorted(rising, -int(BUCKET_REACH * longest), "right")) - start
            end = start + fitting * max(FEWEST_BATCHES, within_reach // fitting)
            if len(order) - end < fitting:  # The last few would make a poor batch of their own.
                end = len(order)
            self._members.append(order[start:end])
            self._counts.append(-(-(end - start) // fitting))
            start = end
        self._firsts = np.cumsum([0, *self._counts])
        self._shuffled = lru_cache(len(self._members))(self._shuffle)

    def __len__(self) -> int:
        """Batches in an epoch."""
        return int(self._firsts[-1])

    def _shuffle(self, epoch: int, bucket: int) -> NDArray[np.intp]:
        return generator(self._seed, "bucket", epoch, bucket).permutation(self._members[bucket])

    def batch(self, position: int) -> list[int]:
        epoch, place = divmod(position, len(self))
        number = int(epoch_order(self._seed, epoch, len(self))[place])
        bucket = int(np.searchsorted(self._firsts, number, "right")) - 1
        members = self._shuffled(epoch, bucket)[number - self._firsts[bucket] :: self._counts[bucket]]
        return [int(index) for index in members]

    def hardest(self) -> list[int]:
        """The batch with the most frames, padding included, that any epoch can hold."""
        sizes = (
            -(-len(members) // count) for members, count in zip(self._members, self._counts, strict=True)
        )
        longest = (members[:size] for members, size in zip(self._members, sizes, strict=True))
        return [
            int(index) for index in max(longest, key=lambda each: len(each) * int(self._lengths[each[0]]))
        ]


def mask_spectra(
    batch: NDArray[np.float32], lengths: Sequence[int], settings: Masking, random: np.random.Generator
) -> None:
    """SpecAugment, in place."""

    def span(size: int, widest: int) -> slice:
        width = int(random.random() * (min(widest, size) + 1))
        start = int(random.random() * (size - width + 1))
        return slice(start, start + width)

    for spectrum, length in zip(batch, lengths, strict=True):
        for _ in range(settings.frequency_masks):
            spectrum[span(len(spectrum), settings.frequency_mask_width)] = 0
        for _ in range(settings.time_masks):
            spectrum[
                ..., span(length, min(settings.time_mask_width, int(length * settings.time_mask_share)))
            ] = 0


def padding_mask(frames: Sequence[int]) -> NDArray[np.float32]:
    """1 at each utterance's own frames, shaped to multiply a layer's output."""
    return (np.arange(max(frames)) < np.array(frames)[:, None]).astype(np.float32)[:, None, None, :]


class Batch(NamedTuple):
    """One pass of one worker.

    MindSpore's own dropout cannot be repeated, and a number drawn here for every unit would keep a GPU
    waiting. So a few patterns are drawn for each utterance, and each channel picks one, in both backends.
    """

    features: NDArray[np.float32]
    targets: NDArray[np.int32]
    frames: NDArray[np.int32]
    """Of each utterance's output."""
    characters: NDArray[np.int32]
    patterns: NDArray[np.float32]
    """Batch by patterns by 1 by frames. A unit is kept if its value is at least its layer's dropout."""
    picks: NDArray[np.int32]
    """The pattern of each channel, layer after layer."""


class Batches:
    def __init__(
        self, seed: int, store: Store, buckets: Buckets, labels: Labels, shape: Architecture, masking: Masking
    ) -> None:
        self._seed, self._store, self._buckets = seed, store, buckets
        self._labels, self._shape, self._masking = labels, shape, masking

    def at(self, position: int) -> Batch:
        indices, random = self._buckets.batch(position), generator(self._seed, "batch", position)
        return self._of(indices, random.integers(len(self._store.speeds), size=len(indices)), random)

    def hardest(self) -> Batch:
        """No other takes more memory: each of its utterances is at its slowest speed."""
        indices = self._buckets.hardest()
        return self._of(indices, self._store.frames[indices].argmax(axis=1), generator(self._seed, "hardest"))

    def _of(self, indices: list[int], speeds: NDArray[np.int64], random: np.random.Generator) -> Batch:
        store = self._store
        lengths = store.frames[indices, speeds].tolist()
        features = store.padded(indices, speeds.tolist())
        mask_spectra(features, lengths, self._masking, random)

        codes = [self._labels.encode(store.text(index)) for index in indices]
        characters = np.array([len(each) for each in codes], np.int32)
        targets = np.zeros((len(codes), characters.max()), np.int32)
        for row, each in zip(targets, codes, strict=True):
            row[: len(each)] = each

        frames = [self._shape.output_frames(length) for length in lengths]
        patterns = random.random((len(frames), DROPOUT_PATTERNS, 1, max(frames)), np.float32)
        patterns += padding_mask(frames) - 1  # Below 0, so that padding is always dropped.
        picks = np.concatenate(
            [
                random.permutation(max(each.channels, DROPOUT_PATTERNS))[: each.channels]
                for each in self._shape.layers
            ]
        ).astype(np.int32)
        return Batch(
            features, targets, np.array(frames, np.int32), characters, patterns, picks % DROPOUT_PATTERNS
        )
