"""Training batches, each a function of the seed and the step. MindSpore's own dropout cannot be repeated."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpusmill.core.randomness import batch_indices, generator
from corpusmill.speech.settings import Block, Masking

POOL_BATCHES = 8


def bucketed_indices(seed: int, step: int, batch_size: int, lengths: Sequence[int]) -> list[int]:
    """A batch of like lengths, cut from a shuffled pool of several batches."""
    batches = max(1, min(POOL_BATCHES, len(lengths) // batch_size))
    pool, turn = divmod(step, batches)
    ordered = sorted(batch_indices(seed, pool, batches * batch_size, len(lengths)), key=lengths.__getitem__)
    start = generator(seed, "pool", pool).permutation(batches)[turn] * batch_size
    return ordered[start : start + batch_size]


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


def dropout_masks(
    padding: NDArray[np.float32], layers: Sequence[Block], random: np.random.Generator
) -> list[NDArray[np.float32]]:
    """For each layer, its dropout and the padding in one factor."""
    masks = []
    for layer in layers:
        shape = (len(padding), layer.channels, 1, padding.shape[-1])
        kept = random.random(shape, dtype=np.float32) >= layer.dropout
        masks.append(kept * (padding / np.float32(1 - layer.dropout)))
    return masks
