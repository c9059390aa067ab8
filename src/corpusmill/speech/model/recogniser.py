"""A Jasper in evaluation mode: what validation runs, and what is published."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import mindspore
import numpy as np
from mindspore import Tensor
from numpy.typing import NDArray
from safetensors.numpy import load_file

from corpusmill.speech.data.store import Store
from corpusmill.speech.model.batches import padding_mask
from corpusmill.speech.model.folders import WEIGHTS, Description
from corpusmill.speech.model.jasper import Jasper, save_parameters, set_parameters

FRAMES_AT_ONCE = 10_000


class Recogniser:
    def __init__(self, described: Description) -> None:
        self._described, shape = described, described.shape
        self.network = Jasper(shape, len(described.labels))
        self.network.set_train(False)
        self.weights = dict(self.network.parameters_and_names())
        # Open axes: each new shape would otherwise be compiled afresh.
        features = Tensor(shape=[None, shape.mels, 1, None], dtype=mindspore.float32)
        masks = [Tensor(shape=[None, 1, 1, None], dtype=mindspore.float32) for _ in shape.layers]
        self.network.set_inputs(features, *masks)

    @classmethod
    def load(cls, folder: Path) -> Self:
        recogniser = cls(Description.read(folder))
        set_parameters(recogniser.weights, load_file(folder / WEIGHTS))
        return recogniser

    def save(self, folder: Path) -> None:
        self._described.write(folder)
        save_parameters(self.weights, folder / WEIGHTS)

    def log_probabilities(
        self, features: NDArray[np.float32], lengths: Sequence[int]
    ) -> list[NDArray[np.float32]]:
        """Frames by labels, for each utterance of a batch that `Store.padded` made."""
        shape = self._described.shape
        frames = [shape.output_frames(int(length)) for length in lengths]
        outputs = self.network(
            Tensor(features), *[Tensor(padding_mask(frames))] * len(shape.layers)
        ).asnumpy()
        return [outputs[:count, row] for row, count in enumerate(frames)]

    def transcribe(self, store: Store, indices: Sequence[int] | None = None) -> list[str]:
        """Greedily."""
        indices = range(len(store)) if indices is None else indices
        left, texts = sorted(indices, key=lambda index: -int(store.lengths[index])), {}
        while left:
            size = max(1, FRAMES_AT_ONCE // int(store.lengths[left[0]]))
            batch, left = left[:size], left[size:]
            outputs = self.log_probabilities(store.padded(batch), store.lengths[batch].tolist())
            for index, output in zip(batch, outputs, strict=True):
                texts[index] = self._described.labels.collapse(output.argmax(axis=-1))
        return [texts[index] for index in indices]
