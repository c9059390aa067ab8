"""A leg of Jasper training with CTC."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jiwer
import mindspore
import numpy as np
from mindspore import Tensor, nn, ops

from corpusmill.core.files import read_json
from corpusmill.core.job import Job
from corpusmill.core.legs import Update
from corpusmill.core.randomness import generator
from corpusmill.core.schedule import Optimizer
from corpusmill.speech.batches import bucketed_indices, dropout_masks, mask_spectra, padding_mask
from corpusmill.speech.decoding import Recogniser
from corpusmill.speech.jasper import (
    Jasper,
    initialise,
    load_parameters,
    masked_layers,
    save_parameters,
)
from corpusmill.speech.runtime import start_mindspore
from corpusmill.speech.settings import Architecture, Masking
from corpusmill.speech.store import Store
from corpusmill.speech.transcripts import BLANK

BETA_1, BETA_2 = 0.9, 0.98


class _Update(nn.Cell):  # type: ignore[misc]
    def __init__(self, network: Jasper, blank: int, settings: Optimizer) -> None:
        super().__init__(auto_prefix=False)
        self.network = network
        # The older ops.CTCLoss has a wrong gradient on padding.
        self.ctc = ops.CTCLossV2(blank=blank, reduction="none")
        weights = network.trainable_params()
        groups = [
            {"params": [each for each in weights if each.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [each for each in weights if each.ndim == 1], "weight_decay": 0.0},
        ]
        self.optimizer = nn.AdamWeightDecay(groups, 0.0, beta1=BETA_1, beta2=BETA_2, eps=1e-8)
        self.clip_norm = settings.clip_norm
        self.differentiate = mindspore.value_and_grad(self.loss, None, self.optimizer.parameters)

    def loss(self, features: Any, targets: Any, frames: Any, lengths: Any, *masks: Any) -> Any:
        return self.ctc(self.network(features, *masks), targets, frames, lengths)[0].mean()

    def construct(self, *batch: Any) -> Any:
        loss, gradients = self.differentiate(*batch)
        self.optimizer(ops.clip_by_global_norm(gradients, self.clip_norm))
        return loss


class JasperTrainer:
    def __init__(self, job: Job, state: Path | None) -> None:
        start_mindspore(job)
        self._seed = job.setting("seed")
        self._shape, self._masking = job.settings(Architecture), job.settings(Masking)
        self._settings = job.settings(Optimizer)
        self._train, self._dev = Store(job.input("train")), Store(job.input("dev"))
        labels = read_json(job.input("labels"))
        self._codes = {label: code for code, label in enumerate(labels)}
        self._layers = masked_layers(self._shape)

        # A compiled graph is fixed in training or evaluation mode, so validation has a network of its own.
        self._recogniser = Recogniser(self._shape, labels)
        network = Jasper(self._shape, len(labels))
        initialise(network, self._seed)
        self._weights = dict(network.parameters_and_names())
        self._update = _Update(network, self._codes[BLANK], self._settings).set_train(True)
        moments = [*self._update.optimizer.moments1, *self._update.optimizer.moments2]
        self._state = self._weights | {moment.name: moment for moment in moments}
        if state:
            load_parameters(self._state, state / "state.safetensors")
        self._open_time_axes()

    def _open_time_axes(self) -> None:
        """Each new length would otherwise be compiled afresh."""
        size = self._settings.batch_size
        self._update.set_inputs(
            Tensor(shape=[size, self._shape.mels, 1, None], dtype=mindspore.float32),
            Tensor(shape=[size, None], dtype=mindspore.int32),
            *(Tensor(np.ones(size, np.int32)) for _ in range(2)),
            *(
                Tensor(shape=[size, layer.channels, 1, None], dtype=mindspore.float32)
                for layer in self._layers
            ),
        )

    def _batch(self, step: int) -> list[Any]:
        store, random = self._train, generator(self._seed, "batch", step)
        indices = bucketed_indices(self._seed, step, self._settings.batch_size, store.lengths)
        features = store.padded(indices)
        mask_spectra(features, [store.lengths[index] for index in indices], self._masking, random)
        frames = [self._shape.output_frames(store.lengths[index]) for index in indices]
        texts = [store.texts[index] for index in indices]
        targets = np.zeros((len(texts), max(map(len, texts))), np.int32)
        for row, text in zip(targets, texts, strict=True):
            row[: len(text)] = [self._codes[character] for character in text]
        lengths = [np.array(counts, np.int32) for counts in (frames, [len(text) for text in texts])]
        masks = dropout_masks(padding_mask(frames), self._layers, random)
        return [Tensor(array) for array in (features, targets, *lengths, *masks)]

    def train(self, start: int, end: int) -> Iterator[Update]:
        for step in range(start, end):
            rate = self._settings.rate(step)
            # MindSpore's AdamWeightDecay leaves out Adam's bias correction.
            corrected = rate * (1 - BETA_2 ** (step + 1)) ** 0.5 / (1 - BETA_1 ** (step + 1))
            self._update.optimizer.learning_rate.set_data(Tensor(corrected, mindspore.float32))
            yield Update(step + 1, float(self._update(*self._batch(step)).asnumpy()), rate)

    def validate(self) -> dict[str, float]:
        for name, parameter in self._recogniser.weights.items():
            parameter.set_data(Tensor(self._weights[name].asnumpy()))
        references, hypotheses = self._dev.texts, self._recogniser.transcribe(self._dev)
        return {
            "wer": 100 * jiwer.wer(references, hypotheses),
            "cer": 100 * jiwer.cer(references, hypotheses),
        }

    def save(self, state: Path) -> None:
        save_parameters(self._state, state / "state.safetensors")

    def export(self, best: Path) -> None:
        self._recogniser.save(best)
