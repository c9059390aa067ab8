"""MindSpore as a backend: CTC gradients, added over passes and workers."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import mindspore
import numpy as np
from mindspore import Tensor, nn, ops
from numpy.typing import NDArray

from corpusmill.core.steps.job import Job
from corpusmill.speech.mindspore.jasper import Jasper, use_float16
from corpusmill.speech.mindspore.optimizers import OPTIMIZERS, scalar
from corpusmill.speech.mindspore.recogniser import Recogniser
from corpusmill.speech.mindspore.runtime import start_mindspore
from corpusmill.speech.model.batches import DROPOUT_PATTERNS, Batch
from corpusmill.speech.model.folders import Description
from corpusmill.speech.model.updates import Network
from corpusmill.speech.model.weights import Weights
from corpusmill.speech.settings import Architecture, Learning


class _Gradients(nn.Cell):  # type: ignore[misc]
    """The scaled loss per character of one batch, and its gradients."""

    def __init__(self, network: Jasper, shape: Architecture, blank: int) -> None:
        super().__init__(auto_prefix=False)
        self.network = network
        # The older ops.CTCLoss has a wrong gradient on padding.
        self.ctc = ops.CTCLossV2(blank=blank, reduction="none")
        self.dropouts = tuple(float(layer.dropout) for layer in shape.layers)
        self.bounds = (0, *accumulate(layer.channels for layer in shape.layers))
        self.differentiate = mindspore.value_and_grad(self.loss, None, network.trainable_params())
        self.set_train(True)
        # Open axes: each new shape would otherwise be compiled afresh.
        self.set_inputs(
            scalar(1),
            Tensor(shape=[None, shape.mels, 1, None], dtype=mindspore.float32),
            *(Tensor(shape=[None] * axes, dtype=mindspore.int32) for axes in (2, 1, 1)),
            Tensor(shape=[None, DROPOUT_PATTERNS, 1, None], dtype=mindspore.float32),
            Tensor(np.zeros(self.bounds[-1], np.int32)),
        )

    def loss(
        self, weight: Any, features: Any, targets: Any, frames: Any, characters: Any, *masks: Any
    ) -> Any:
        return self.ctc(self.network(features, *masks), targets, frames, characters)[0].sum() * weight

    def construct(
        self, scale: Any, features: Any, targets: Any, frames: Any, characters: Any, patterns: Any, picks: Any
    ) -> Any:
        masks = []
        for index in range(len(self.dropouts)):
            dropout = self.dropouts[index]
            kept = (patterns >= dropout).astype(mindspore.float32) * (1 / (1 - dropout))
            masks.append(ops.gather(kept, picks[self.bounds[index] : self.bounds[index + 1]], 1))
        weight = scale / characters.astype(mindspore.float32).sum()
        return self.differentiate(weight, features, targets, frames, characters, *masks)


class _Norm(nn.Cell):  # type: ignore[misc]
    def construct(self, *tensors: Any) -> Any:
        return ops.sqrt(ops.addn([ops.square(tensor).sum() for tensor in tensors]))


class _SumOverWorkers(nn.Cell):  # type: ignore[misc]
    """Of each tensor, in one exchange."""

    def __init__(self) -> None:
        super().__init__()
        self.add_up = ops.AllReduce()

    def construct(self, *tensors: Any) -> Any:
        total = self.add_up(ops.concat([tensor.reshape(-1) for tensor in tensors]))
        parts = ops.split(total, [tensor.size for tensor in tensors])
        return [parts[index].reshape(tensors[index].shape) for index in range(len(tensors))]


class MindSporeBackend:
    def __init__(self, job: Job, described: Description) -> None:
        start_mindspore(job)
        settings, shape, labels = job.settings(Learning), described.shape, described.labels
        self._recogniser, network = Recogniser(described), Jasper(shape, len(labels))
        weights = dict(network.parameters_and_names())
        fastest = "float16" if job.on_gpu else "float32"
        self.precision: str = fastest if settings.precision == "auto" else settings.precision
        if self.precision == "float16":
            use_float16(network)
        self._differentiate, self._norm = _Gradients(network, shape, labels.blank), _Norm()
        self._sum: Any = _SumOverWorkers() if job.workers > 1 else None
        self._optimizer = OPTIMIZERS[settings.optimizer](network.trainable_params(), settings)
        moments = {each.name: each for each in (*self._optimizer.first, *self._optimizer.second)}
        self._weights, self._held = list(weights), weights | moments
        self.names: Sequence[str] = list(self._held)
        self._gradients: list[Any] = []

    def read(self, names: Sequence[str]) -> Weights:
        return {name: self._held[name].asnumpy() for name in names}

    def write(self, values: Weights) -> None:
        for name, value in values.items():
            self._held[name].set_data(Tensor(value))

    def differentiate(self, batches: Sequence[Batch], scale: float) -> tuple[float, float]:
        self._gradients = []  # So that the last update's are freed first.
        totals: list[Any] = []
        for batch in batches:
            loss, gradients = self._differentiate(scalar(scale), *map(Tensor, batch))
            found = [loss, *gradients]
            totals = [total + more for total, more in zip(totals, found, strict=True)] if totals else found
        loss, *self._gradients = totals if self._sum is None else self._sum(*totals)
        return float(loss.asnumpy()), float(self._norm(*self._gradients).asnumpy())

    def descend(self, step: int, rate: float, factor: float) -> None:
        self._optimizer.apply_gradients(step, rate, self._gradients, factor)

    def add_up(self, arrays: Sequence[NDArray[np.float32]]) -> list[NDArray[np.float32]]:
        return [total.asnumpy() for total in self._sum(*map(Tensor, arrays))]

    def for_scoring(self) -> Network:
        self._recogniser.write(self.read(self._weights))
        return self._recogniser
