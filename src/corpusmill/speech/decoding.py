"""Greedy transcription, and the published form of a model."""

from pathlib import Path

import mindspore
from mindspore import Tensor

from corpusmill.core.files import read_json, read_versioned, write_json
from corpusmill.speech.batches import padding_mask
from corpusmill.speech.jasper import Jasper, load_parameters, masked_layers, save_parameters
from corpusmill.speech.settings import Architecture
from corpusmill.speech.store import Store
from corpusmill.speech.transcripts import collapse

MODEL_VERSION = 1
BATCH_SIZE = 32


class Recogniser:
    def __init__(self, shape: Architecture, labels: list[str]) -> None:
        self._shape, self._labels = shape, labels
        self._masks = len(masked_layers(shape))
        self.network = Jasper(shape, len(labels))
        self.network.set_train(False)
        self.weights = dict(self.network.parameters_and_names())
        # Open axes: each new shape would otherwise be compiled afresh.
        features = Tensor(shape=[None, shape.mels, 1, None], dtype=mindspore.float32)
        masks = [Tensor(shape=[None, 1, 1, None], dtype=mindspore.float32) for _ in range(self._masks)]
        self.network.set_inputs(features, *masks)

    @classmethod
    def load(cls, folder: Path) -> "Recogniser":
        shape = read_versioned(folder / "config.json", MODEL_VERSION)["architecture"]
        recogniser = cls(Architecture.model_validate(shape), read_json(folder / "labels.json"))
        load_parameters(recogniser.weights, folder / "model.safetensors")
        return recogniser

    def save(self, folder: Path) -> None:
        config = {"format_version": MODEL_VERSION, "architecture": self._shape.part(Architecture)}
        write_json(folder / "config.json", config)
        write_json(folder / "labels.json", self._labels)
        save_parameters(self.weights, folder / "model.safetensors")

    def transcribe(self, store: Store) -> list[str]:
        texts = [""] * len(store)
        order = sorted(range(len(store)), key=store.lengths.__getitem__)
        for start in range(0, len(order), BATCH_SIZE):
            indices = order[start : start + BATCH_SIZE]
            frames = [self._shape.output_frames(store.lengths[index]) for index in indices]
            masks = [Tensor(padding_mask(frames))] * self._masks
            paths = self.network(Tensor(store.padded(indices)), *masks).asnumpy().argmax(axis=-1).T
            for index, path, length in zip(indices, paths, frames, strict=True):
                texts[index] = collapse(path[:length], self._labels)
        return texts
