"""Greedy transcripts of a dev set, and their errors."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.speech.data.store import Store
from corpusmill.speech.data.transcripts import normalise
from corpusmill.speech.model.batches import padding_mask
from corpusmill.speech.model.folders import Description
from corpusmill.speech.model.updates import Network

FRAMES_AT_ONCE = 10_000


def count_errors(
    network: Network, described: Description, store: Store, indices: Sequence[int]
) -> NDArray[np.float32]:
    """For words and for characters: how many are wrong, and how many the references have."""
    counts = np.zeros((2, 2), np.float32)
    for index, hypothesis in _transcribe(network, described, store, indices):
        counts += errors_in(normalise(store.text(index), described.labels), hypothesis)
    return counts


def errors_in(reference: str, hypothesis: str) -> list[tuple[int, int]]:
    pairs = (reference.split(), hypothesis.split()), (reference, hypothesis)
    return [(edit_distance(said, written), len(said)) for said, written in pairs]


def error_rates(counts: NDArray[Any]) -> dict[str, float]:
    wer, cer = (100 * errors / max(total, 1) for errors, total in counts.tolist())
    return {"wer": wer, "cer": cer}


def _transcribe(
    network: Network, described: Description, store: Store, indices: Sequence[int]
) -> Iterator[tuple[int, str]]:
    left = sorted(indices, key=lambda index: -int(store.lengths[index]))
    while left:
        size = max(1, FRAMES_AT_ONCE // int(store.lengths[left[0]]))
        batch, left = left[:size], left[size:]
        frames = [described.shape.output_frames(int(length)) for length in store.lengths[batch]]
        paths = network(store.padded(batch), padding_mask(frames)).argmax(axis=-1).T
        for index, path, count in zip(batch, paths, frames, strict=True):
            yield index, described.labels.collapse(path[:count])


def edit_distance(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    """The errors that jiwer counts, which PyTorch's environment does not have."""
    written = np.array(list(hypothesis), str)
    row = places = np.arange(len(hypothesis) + 1)
    for said in reference:
        without_insertions = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (written != said)))
        row = np.minimum.accumulate(without_insertions - places) + places
    return int(row[-1])
