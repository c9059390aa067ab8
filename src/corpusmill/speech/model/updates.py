"""One update of a Jasper, and what it asks of a backend."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from corpusmill.speech.model.batches import Batch
from corpusmill.speech.model.weights import Weights
from corpusmill.speech.settings import Learning

# In float16 the loss is scaled up, so that small gradients do not round to zero.
LARGEST_LOSS_SCALE = 2.0**16
STEPS_BETWEEN_DOUBLINGS = 1000
LOSS_SCALE = "loss_scale"

Network = Callable[[NDArray[np.float32], NDArray[np.float32]], NDArray[np.float32]]
"""From what `Store.padded` and `padding_mask` give, to log-probabilities: frames by batch by labels."""


class Backend(Protocol):
    """A framework's Jasper and its optimizer, on one worker."""

    precision: str
    """Of the convolutions in training: what `auto` has come to."""
    names: Sequence[str]
    """Of all that it holds: the weights as model.safetensors has them, and the optimizer's moments."""

    def read(self, names: Sequence[str]) -> Weights: ...

    def write(self, values: Weights) -> None: ...

    def differentiate(self, batches: Sequence[Batch], scale: float) -> tuple[float, float]:
        """Add up `scale` times the loss per character, over the batches of all workers.

        Returns that, and the norm of its gradient.
        """

    def descend(self, step: int, rate: float, factor: float) -> None:
        """Make update `step`, counted from 0, with `factor` times that gradient."""

    def add_up(self, arrays: Sequence[NDArray[np.float32]]) -> list[NDArray[np.float32]]:
        """Each over all workers, of which there are several."""

    def for_scoring(self) -> Network:
        """The network as it is now, in float32 and in evaluation mode."""


class Updater:
    def __init__(self, backend: Backend, settings: Learning, workers: int) -> None:
        self._backend, self._settings, self._workers = backend, settings, workers
        self._is_scaled = backend.precision == "float16"
        self._scale = LARGEST_LOSS_SCALE if self._is_scaled else 1.0

    def update(self, step: int, batches: Sequence[Batch]) -> float:
        """Returns the mean loss of every worker's batches, or what is not finite if training has diverged."""
        if self._is_scaled and step % STEPS_BETWEEN_DOUBLINGS == 0:
            self._scale = min(2 * self._scale, LARGEST_LOSS_SCALE)
        while True:
            share = 1 / (self._scale * len(batches) * self._workers)
            loss, norm = (share * each for each in self._backend.differentiate(batches, self._scale))
            if math.isfinite(loss + norm):
                break
            if self._scale <= 1 or not math.isfinite(loss):
                return loss + norm
            self._scale /= 2  # A gradient overflowed. The update is made again, so that no batch is lost.
        factor = share * self._settings.clip_norm / max(norm, self._settings.clip_norm)
        self._backend.descend(step, self._settings.rate(step), factor)
        return loss

    def state(self) -> Weights:
        """All that a resumed run needs."""
        return {**self._backend.read(self._backend.names), LOSS_SCALE: np.array([self._scale], np.float32)}

    def restore(self, state: Weights) -> None:
        self._backend.write({name: state[name] for name in self._backend.names})
        self._scale = float(state[LOSS_SCALE][0])
