"""A leg of Jasper training with CTC."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import jiwer
import numpy as np
from mindspore import Tensor
from numpy.typing import NDArray
from safetensors.numpy import load_file

from corpusmill.core.steps.job import Job
from corpusmill.core.training.legs import Update
from corpusmill.core.training.mixture import Mixture
from corpusmill.speech.data.settings import FRAMES_PER_SECOND
from corpusmill.speech.data.store import Store
from corpusmill.speech.data.transcripts import Labels, normalise
from corpusmill.speech.model.batches import Batch, Batches, Buckets
from corpusmill.speech.model.folders import WEIGHTS, Description
from corpusmill.speech.model.jasper import Jasper, initialise, save_parameters, set_parameters
from corpusmill.speech.model.pretrained import Weights, pretrained_folder, relabelled
from corpusmill.speech.model.recogniser import Recogniser
from corpusmill.speech.model.runtime import start_mindspore
from corpusmill.speech.model.updates import SumOverWorkers, Updater
from corpusmill.speech.settings import Architecture, Learning, Masking

UPDATES_READ_AHEAD = 4


def _errors(references: list[str], hypotheses: list[str]) -> NDArray[np.float32]:
    """For words and for characters: how many are wrong, and how many the references have."""
    if not references:  # There are more workers than dev utterances.
        return np.zeros((2, 2), np.float32)
    found: list[Any] = [
        jiwer.process_words(references, hypotheses),
        jiwer.process_characters(references, hypotheses),
    ]
    counts = [(each.insertions, each.hits) for each in found]
    missed = [[each.substitutions + each.deletions] for each in found]
    return np.array(counts, np.float32) + np.array(missed, np.float32)


class JasperTrainer:
    def __init__(self, job: Job, state: Path | None) -> None:
        start_mindspore(job)
        seed, shape, settings = job.setting("seed"), job.settings(Architecture), job.settings(Learning)
        self._job, self._settings = job, settings
        train, self._dev = Store(*job.inputs("train")), Store(job.input("dev"))
        labels = self._labels = Labels.read(job.input("labels"))

        passes = job.workers * settings.accumulation_steps
        frames = settings.batch_seconds and settings.batch_seconds * FRAMES_PER_SECOND / passes
        epoch = mixture.covering() if (mixture := Mixture.of(job)) else None
        buckets = Buckets(seed, train.frames.max(axis=1), settings.batch_size // passes, frames, epoch)
        self._batches = Batches(seed, train, buckets, labels, shape, job.settings(Masking))

        # A compiled graph is fixed in training or evaluation mode, so validation has a network of its own.
        self._recogniser = Recogniser(Description(shape, labels))
        network = Jasper(shape, len(labels))
        self._weights = dict(network.parameters_and_names())
        half = settings.precision == "float16" or (settings.precision == "auto" and job.on_gpu)
        self._updater = Updater(network, shape, labels.blank, settings, job.workers, half)
        self._state = self._weights | self._updater.state
        self._sum = SumOverWorkers() if job.workers > 1 else None
        count = sum(parameter.size for parameter in network.trainable_params())
        job.say(f"{count:,} parameters; an epoch is {len(buckets) / passes:,.0f} updates")
        if state:
            set_parameters(self._state, load_file(state / "state.safetensors"))
            return
        initialise(network, seed)
        if earlier := pretrained_folder(job):
            known = Description.read(earlier).labels
            if known != labels:
                job.say("the labels are not those of `pretrained`, so the output layer is new")
            set_parameters(
                self._weights, relabelled(load_file(earlier / WEIGHTS), known, self._values(), labels)
            )

    def _values(self) -> Weights:
        return {name: weight.asnumpy() for name, weight in self._weights.items()}

    def _own_batches(self, step: int) -> list[Batch]:
        passes = self._settings.accumulation_steps
        first = (step * self._job.workers + self._job.rank) * passes
        return [self._batches.at(position) for position in range(first, first + passes)]

    def train(self, start: int, end: int) -> Iterator[Update]:
        spent = self._job.report.setdefault("seconds_spent", {"waiting_for_data": 0.0, "updating": 0.0})
        with ThreadPoolExecutor(1) as reader:
            coming = (reader.submit(self._own_batches, step) for step in range(start, end))
            ahead = deque(islice(coming, UPDATES_READ_AHEAD))
            for step in range(start, end):
                asked = time.monotonic()
                ahead.extend(islice(coming, 1))
                batches, received = ahead.popleft().result(), time.monotonic()
                loss = self._updater.update(step, batches)
                spent["waiting_for_data"] += received - asked
                spent["updating"] += time.monotonic() - received
                yield Update(step + 1, loss, self._settings.rate(step))

    def validate(self) -> dict[str, float]:
        self._average_statistics()
        set_parameters(self._recogniser.weights, self._values())
        own = range(self._job.rank, len(self._dev), self._job.workers)
        references = [normalise(self._dev.text(index), self._labels) for index in own]
        counts = _errors(references, self._recogniser.transcribe(self._dev, own))
        if self._sum is not None:
            counts = self._sum(Tensor(counts))[0].asnumpy()
        wer, cer = (100 * errors / max(total, 1) for errors, total in counts.tolist())
        return {"wer": wer, "cer": cer}

    def _average_statistics(self) -> None:
        """Each worker's batch normalisation saw only its own batches. After this their models are equal."""
        if self._sum is not None:
            statistics = [each for each in self._weights.values() if not each.requires_grad]
            totals = self._sum(*(Tensor(each.asnumpy()) for each in statistics))
            for each, total in zip(statistics, totals, strict=True):
                each.set_data(Tensor(total.asnumpy() / np.float32(self._job.workers)))

    def save(self, state: Path) -> None:
        save_parameters(self._state, state / "state.safetensors")

    def export(self, best: Path) -> None:
        self._recogniser.save(best)
